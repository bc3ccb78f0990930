# flowctl run examples/hello.yaml -i who=Ada
description: Greets someone, one run at a time

inputs:
  who: {type: string, default: world}

# While one run is in progress, a second is refused with exit code 75.
run_limits: {max_concurrent_runs: 1}

steps:
  - name: greet
    run: echo "Hello, $INPUT_WHO"
  - name: work
    sleep_seconds: 2
