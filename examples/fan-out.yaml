# Finds work, gives each piece to a child run, and adds up the results.
#
#   flowctl run examples/fan-out.yaml -i shards=8
#   flowctl show last
description: Counts primes, one child run for each range

inputs:
  shards: {type: integer, default: 4, description: How many ranges of 1000 numbers to count in}

# Children take no slot, however many there are.
run_limits: {max_concurrent_runs: 1}

steps:
  - name: plan
    # One JSON object as the output keeps the list a list.
    run: |
      echo "{\"starts\": [$(seq -s, 0 1000 $((INPUT_SHARDS * 1000 - 1)))]}" > "$FLOW_OUTPUT"

  - name: count
    for_each: ${{ steps.plan.output.starts }}
    max_parallel: 4
    flow: ./count-primes.yaml
    input: {start: "${{ item }}"}

  - name: sum
    # The list of the children's outputs, as JSON: [{"primes":168},{"primes":135},...]
    stdin: ${{ steps.count.output }}
    run: |
      total=$(grep -o '[0-9]\+' | awk '{ sum += $1 } END { print sum }')
      echo "$total primes below $((INPUT_SHARDS * 1000))"
      echo "{\"primes\": $total}" > "$FLOW_OUTPUT"

output: ${{ steps.sum.output }}
