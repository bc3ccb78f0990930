# flowctl apply examples/watchdog.yaml
description: Reports every failed run, and every firing that a run limit refused

# A flow never gets its own events, so a broken watchdog does not set itself off.
triggers:
  - name: failures
    event: flow.run.failed
    match: {parent_id: null} # A child's failure is reported through its parent.
  - name: refusals
    event: flow.trigger.refused

inputs:
  flow: {type: string, required: true}
  run_id: {type: string}
  step: {type: string}
  error_type: {type: string}
  message: {type: string}

# What this refuses is tried again every 3 minutes, so no report is lost.
run_limits: {max_runs_per_window: 30, window_seconds: 1h}

steps:
  - name: report
    # Send the line to your chat or pager in place of echo.
    run: |
      if [ -n "$INPUT_RUN_ID" ]; then
        echo "$INPUT_FLOW failed at $INPUT_STEP with $INPUT_ERROR_TYPE: flowctl logs $INPUT_RUN_ID"
      else
        echo "$INPUT_FLOW did not start. $INPUT_MESSAGE"
      fi
