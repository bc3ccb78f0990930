# This project's own tasks. `flowctl run` lists them, and scripts/ does the same without flowctl.
retry: {attempts: 1}
step_timeout_seconds: 1h

flows:
  build:
    description: Build the programs and the unit tests, unoptimised, into build-dev
    sources: [CMakeLists.txt, cmake, cli, daemon, shared, tests/CMakeLists.txt, tests/unit,
              "tests/support/*.hpp", "!daemon/ui/node_modules"]
    generates: [build-dev/bin, "build-dev/tests/test_*"]
    run: |
      [ -f build-dev/build.ninja ] ||
        cmake -B build-dev -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_UNITY_BUILD=OFF
      cmake --build build-dev

  unit:
    description: Run the unit tests; arguments go to CTest
    needs: [build]
    run: ctest --test-dir build-dev --output-on-failure -R '^unit' "$@"

  e2e:
    description: Run the end-to-end tests; arguments go to pytest
    needs: [build]
    env: {FLOW_BIN: build-dev/bin}
    run: /usr/bin/python3 -B -m pytest -q tests/e2e "$@"

  test:
    description: Run both kinds of test
    needs: [unit, e2e]
    keep_going: true

  lint:
    description: Run every linter, whichever fails
    for_each: [format, python, shell, page, tidy]
    max_parallel: 1
    keep_going: true
    run: scripts/lint "$FLOW_ITEM"

  manual:
    description: Write man/flowctl.1 from the help
    needs: [build]
    sources: [build-dev/bin/flowctl, scripts/update-manual]
    generates: [man/flowctl.1]
    env: {FLOW_BIN: "${{ env.PWD }}/build-dev/bin"}
    run: scripts/update-manual

  sanitize:
    description: Run the tests under ASan with UBSan, or with the argument 'thread' under TSan
    run: scripts/sanitize "$@"

  bench:
    description: Run the benchmark, or the suites that are named
    # Two at once would measure each other.
    run_limits: {max_concurrent_runs: 1}
    run: scripts/bench "$@"

  ci:
    description: All that a change must pass
    run: .ci/run
