# A child of fan-out.yaml.
description: Counts the primes among 1000 numbers

inputs:
  start: {type: integer, required: true}

steps:
  - name: count
    run: |
      primes=$(seq "$INPUT_START" $((INPUT_START + 999)) | factor | awk 'NF == 2' | wc -l)
      echo "{\"primes\": $primes}" > "$FLOW_OUTPUT"

output: ${{ steps.count.output }}
