# A child of release.yaml. It can also run alone:
#
#   DEPLOY_TOKEN=example-token flowctl run examples/deploy-region.yaml -i region=eu -i sha=abc123
description: Deploys one build to one region

inputs:
  region: {type: string, enum: [eu, us], required: true}
  sha: {type: string, required: true}

secrets: [DEPLOY_TOKEN]

steps:
  - name: push
    retry: {attempts: 5, backoff_seconds: [5s, 30s]}
    run: |
      # The log shows *** in place of the token.
      echo "Deploying $INPUT_SHA to $INPUT_REGION with $DEPLOY_TOKEN"
      echo "url=https://$INPUT_REGION.example.com" >> "$FLOW_OUTPUT"

output: {url: "${{ steps.push.output.url }}"}
