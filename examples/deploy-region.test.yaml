tests:
  - name: gives the region's address
    input: {region: eu, sha: abc123}
    real: [push]
    expect: {output: {url: "https://eu.example.com"}}

  - name: gives up after five attempts
    input: {region: us, sha: abc123}
    mock: {push: {exit: 1}}
    expect: {error: StepFailedError, attempts: {push: 5}, elapsed: 1m35s}
