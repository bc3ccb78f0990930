# Builds, checks, asks before going to production, and deploys to two regions. The commands only
# print what they would do: put your own in their place.
#
#   export DEPLOY_TOKEN=example-token     # or: flowctl secret set DEPLOY_TOKEN
#   flowctl run examples/release.yaml -i version=1.10 -i target=prod
#
# and, in another terminal in this checkout, when the run asks for them:
#
#   flowctl approve last
#   flowctl signal canary.done --run last --payload '{"healthy": true}'
description: Build, approve, ship

inputs:
  version: {type: string, required: true}
  target: {type: string, enum: [staging, prod], default: staging}

# Each target has a budget of its own.
run_limits:
  key: ${{ input.target }}
  max_concurrent_runs: 1
  max_runs_per_window: 20
  window_seconds: 1h

secrets: [DEPLOY_TOKEN]
env: {VERSION: "${{ input.version }}"}

steps:
  - name: build
    run: |
      echo "Building $VERSION"
      echo "sha=$(printf %s "$VERSION" | sha1sum | cut -c1-12)" >> "$FLOW_OUTPUT"

  - name: checks
    parallel:
      - {name: lint, run: echo "Linting"}
      - {name: unit, run: [echo, Running unit tests]}
      - {name: e2e, needs: [unit], run: echo "Running end-to-end tests", timeout_seconds: 30m}

  - name: sign_off
    if: '[ "$INPUT_TARGET" = prod ]'
    approval: {message: "Ship ${{ input.version }}?", timeout_seconds: 1d}

  - name: deploy
    for_each: [eu, us]
    flow: ./deploy-region.yaml
    input: {region: "${{ item }}", sha: "${{ steps.build.output.sha }}"}

  - name: canary
    pause: {signal: canary.done, timeout_seconds: 1h}

finally:
  - name: notify
    run: echo "Release $VERSION ended as $FLOW_STATUS"

output:
  sha: ${{ steps.build.output.sha }}
  regions: ${{ steps.deploy.output }}
  canary: ${{ steps.canary.output }}
