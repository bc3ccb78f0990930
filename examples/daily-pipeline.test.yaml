tests:
  - name: publishes the slot's day to the audience that was chosen
    scheduled_at: "2026-03-01T06:00:00+02:00"
    real: [extract, publish]
    mock:
      review: {approve: true, input: {audience: team}, after: 3h}
    expect:
      env: {publish: {DAY: "2026-03-01", AUDIENCE: team}}

  - name: gives up before the next morning when nobody answers
    mock: {extract: {output: {day: "2026-03-01"}}}
    expect: {error: PauseTimeoutError, elapsed: 20h}
