# Tells you of trouble in every other flow. Copy it, choose mail or chat below, and then:
#
#   flowctl apply watchdog.yaml
description: Reports failures, missed and refused firings, questions and overdue flows

env:
  MAIL_TO: "" # For mail: an address.
# For chat: uncomment this, and give an incoming webhook's address to `flowctl secret set CHAT_URL`.
# secrets: [CHAT_URL]

# A flow never gets its own events, so a broken watchdog does not set itself off.
triggers:
  - name: failures
    event: flow.run.failed
    match: {parent_id: null} # A child's failure is reported through its parent.
  - {name: questions, event: flow.run.waiting, match: {kind: approval}}
  - {name: refusals, event: flow.trigger.refused}
  - {name: broken, event: flow.trigger.failed}
  - {name: missed, event: flow.trigger.missed}
  - {name: overdue, event: flow.overdue}

inputs:
  flow: {required: true}
  project: {}
  event: {}
  message: {}
  run_id: {}
  step: {}
  error_type: {}
  question: {}
  command: {}

# Each kind of news about each flow has its own budget, so a burst holds up nothing else. The first
# report goes at once, and the newest of those that follow goes ten minutes later.
run_limits:
  key: ${{ input.event }} ${{ input.project }} ${{ input.flow }} ${{ input.question }}
  cooldown_seconds: 10m
  on_limit: latest

steps:
  - name: report
    run: |
      if [ -n "$INPUT_COMMAND" ]; then
        text="$INPUT_FLOW asks: $INPUT_MESSAGE Answer with: $INPUT_COMMAND"
      elif [ -n "$INPUT_RUN_ID" ]; then
        text="$INPUT_FLOW failed at $INPUT_STEP with $INPUT_ERROR_TYPE: flowctl logs $INPUT_RUN_ID"
      else
        text="$INPUT_FLOW did not run. $INPUT_MESSAGE"
      fi
      echo "$text"
      echo "text=${text//$'\n'/ }" >> "$FLOW_OUTPUT"

  - name: send
    env: {TEXT: "${{ steps.report.output.text }}"}
    parallel:
      - name: mail
        if: test -n "$MAIL_TO"
        run: |
          printf 'To: %s\nSubject: %s: %s\nContent-Type: text/plain; charset=utf-8\n\n%s\n' \
            "$MAIL_TO" "$INPUT_FLOW" "$INPUT_EVENT" "$TEXT" | sendmail -i -t

      - name: chat
        if: test -n "${CHAT_URL:-}"
        run: |
          jq -n '{text: env.TEXT}' |
            curl -fsS -m 30 -H 'Content-Type: application/json' -d @- "$CHAT_URL"
