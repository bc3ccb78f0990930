tests:
  - name: passes a failed run on to the report
    input: {flow: backup, run_id: r1, step: dump, error_type: StepFailedError}
    real: [report]
    expect:
      env: {report: {INPUT_FLOW: backup, INPUT_RUN_ID: r1, INPUT_STEP: dump}}

  - name: reports a refusal, which has no run
    input: {flow: backup, message: A run limit refused it}
    real: [report]
    expect: {status: SUCCEEDED}

  - name: passes a question on with the command that answers it
    input: {flow: deploy, run_id: r1, message: "Ship it?", command: flowctl approve r1}
    real: [report]
    mock: {mail: {if: true}}
    expect:
      env: {mail: {TEXT: "deploy asks: Ship it? Answer with: flowctl approve r1"}}
