tests:
  - name: builds in the chosen folder, then runs one suite after the other
    input: {build_dir: out}
    mock:
      build: {takes: 50m}
      test: {takes: 5m}
    expect:
      ran: [configure, build, test]
      args: {configure: [cmake, -S, ., -B, out]}
      env:
        test[0]: {FLOW_ITEM: unit}
        test[1]: {FLOW_ITEM: e2e}
      elapsed: 1h

  - name: a broken build is red at once
    mock: {build: {exit: 2}}
    expect: {status: FAILED, attempts: {build: 1}, skipped: [test]}

  - name: only one build at a time uses a folder
    starts: [0s, 1s, {at: 2s, input: {build_dir: other}}]
    mock: {build: {takes: 10m}}
    expect: {admitted: [true, false, true]}
