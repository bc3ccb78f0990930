# Builds and tests flowctl itself, once scripts/test has installed the packages. It builds in a
# folder of its own, and so never replaces the programs that are running it.
#
#   flowctl run examples/build-and-test.yaml
description: Builds and tests this project

inputs:
  build_dir: {type: string, default: build/self, description: Relative to the project's root}

# Two builds in one folder would spoil each other.
run_limits: {max_concurrent_runs: 1, key: "${{ input.build_dir }}"}

cwd: ..
step_timeout_seconds: 1h
retry: {attempts: 1}

steps:
  - name: configure
    run: [cmake, -S, ., -B, "${{ input.build_dir }}"]

  - name: build
    run: cmake --build "$INPUT_BUILD_DIR" --parallel "$(nproc)"

  - name: test
    for_each: [unit, e2e]
    max_parallel: 1
    run: ctest --test-dir "$INPUT_BUILD_DIR" --output-on-failure --label-regex "^$FLOW_ITEM\$"
