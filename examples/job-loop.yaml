# Launches a job, pauses until the job calls back, and branches on the result: publish it, try
# again, or give up. A paused run has no process, and outlives the daemon. flowctl must be on PATH.
#
#   flowctl run examples/job-loop.yaml -i target=90
description: Repeats a job until its score is good enough

inputs:
  target: {type: integer, default: 80}
  rounds: {type: integer, default: 5, description: How many jobs to try at most}

steps:
  - name: launch
    # This stands for a job on another system. A pause kills what steps leave running, so this one
    # asks to be spared. A callback that comes before the pause is kept for it.
    keep_processes: true
    run: |
      job=$FLOW_RUN_ID-$FLOW_VISIT
      result="{\"score\": $((FLOW_VISIT * 30))}"
      (sleep 0.2 && flowctl signal job.done --correlation "$job" --payload "$result") &> /dev/null &
      echo "Launched job $job"
      echo "job=$job" >> "$FLOW_OUTPUT"

  - name: callback
    pause:
      signal: job.done
      # Each turn has its own, so a callback that is sent twice cannot answer the next turn.
      correlation: ${{ run.id }}-${{ step.visit }}
      inputs:
        score: {type: integer, required: true}
      timeout_seconds: 10m

  - name: decide
    env: {SCORE: "${{ steps.callback.output.score }}"}
    next: [launch, publish]
    run: |
      echo "Round $FLOW_VISIT scored $SCORE"
      if ((SCORE >= INPUT_TARGET)); then
        flowctl step goto publish
      elif ((FLOW_VISIT < INPUT_ROUNDS)); then
        flowctl step goto launch
      else
        flowctl step fail "no job reached $INPUT_TARGET in $INPUT_ROUNDS rounds"
      fi

  - name: publish
    run: [echo, "Publishing job ${{ steps.launch.output.job }}"]

output: {score: "${{ steps.callback.output.score }}"}
