# Makes a report for each day, and asks who may see it. Apply watchdog.yaml too, to be told when it
# asks, fails or is overdue.
#
#   flowctl apply examples/daily-pipeline.yaml
#   flowctl backfill daily-pipeline --from 2026-03-01 --to 2026-03-04
description: Sums a day's sales, and publishes them once someone agrees

triggers:
  - {name: morning, cron: "0 6 * * *", timezone: Europe/Riga, catch_up: all}
run_limits: {max_concurrent_runs: 1}
expect_success_seconds: 26h
keep_days: 90

steps:
  - name: extract
    # This stands for a query. A run that is started by hand has no slot, and takes today.
    run: |
      slot=${FLOW_SCHEDULED_AT:-$(date -I)}
      day=${slot:0:10}
      seq "${day:8:2}" > "$FLOW_STATE_DIR/sales"
      echo "day=$day" >> "$FLOW_OUTPUT"

  - name: review
    approval:
      message: Publish the sales of ${{ steps.extract.output.day }}?
      inputs:
        audience: {required: true, enum: [team, everyone]}
      timeout_seconds: 20h

  - name: publish
    env:
      DAY: ${{ steps.extract.output.day }}
      AUDIENCE: ${{ steps.review.output.input.audience }}
    run: echo "Published $(wc -l < "$FLOW_STATE_DIR/sales") sales of $DAY to $AUDIENCE"
