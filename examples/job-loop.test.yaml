tests:
  - name: launches jobs until one is good enough
    real: [decide]
    mock:
      launch: [{output: {job: first}}, {output: {job: second}}]
      callback: [{signal: {score: 79}, after: 5m}, {signal: {score: 80}, after: 5m}]
    expect:
      ran: [launch, callback, decide, launch, callback, decide, publish]
      args: {publish: [echo, Publishing job second]}
      output: {score: 80}
      elapsed: 10m

  - name: gives up after the last round
    input: {rounds: 2}
    real: [decide]
    mock:
      launch: {output: {job: any}}
      callback: {signal: {score: 10}}
    expect: {error: no job reached 80 in 2 rounds, attempts: {launch: 2}}

  - name: waits ten minutes for a job that never calls back
    mock: {launch: {output: {job: lost}}}
    expect: {error: PauseTimeoutError, elapsed: 10m}
