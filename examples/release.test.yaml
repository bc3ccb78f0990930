# yaml-language-server: $schema=../schema/flow-test.schema.json
#
#   flowctl test examples/release.yaml
x-usual: &usual
  build: {output: {sha: abc}}
  deploy/push: {output: {url: "https://example.com"}}
  canary: {signal: {healthy: true}}

tests:
  - name: production waits for sign-off, and survives one failed deploy
    input: {version: "1.4", target: prod}
    mock:
      <<: *usual
      sign_off: {approve: true, after: 20h}
      deploy[1]/push: [{exit: 1}, {output: {url: "https://us.example.com"}}]
    expect:
      status: SUCCEEDED
      ran: [build, checks, sign_off, deploy, canary, notify]
      attempts: {"deploy[0]/push": 1, "deploy[1]/push": 2}
      input: {"deploy[1]": {region: us, sha: abc}}
      output: {sha: abc, canary: {healthy: true}}
      elapsed: 20h5s

  - name: staging asks nobody
    input: {version: "1.10"}
    mock: *usual
    expect:
      skipped: [sign_off]
      env: {build: {VERSION: "1.10"}}

  - name: a rejected release deploys nothing, and says so
    input: {version: "1.4", target: prod}
    mock:
      <<: *usual
      sign_off: {approve: false, comment: not on a Friday}
    expect:
      error: {type: ApprovalRejectedError, message: not on a Friday}
      skipped: [deploy]
      env: {notify: {FLOW_STATUS: FAILED}}

  - name: a sign-off after more than a day comes too late
    input: {version: "1.4", target: prod}
    mock:
      <<: *usual
      sign_off: {approve: true, after: 2d}
    expect: {error: PauseTimeoutError, elapsed: 1d}

  - name: each target takes one release at a time
    input: {version: "1.4"}
    starts: [0s, 10s, {at: 20s, input: {target: prod}}, 40s]
    mock:
      <<: *usual
      sign_off: {approve: true}
      canary: {signal: true, after: 30s}
    expect: {admitted: [true, false, true, true]}
