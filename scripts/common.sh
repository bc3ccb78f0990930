# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and knows how to build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_dir=$(realpath -m "${FLOW_BUILD_DIR:-build}")

# usage: configure FOLDER [CMAKE_OPTION...]
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING -DFLOW_WERROR="${FLOW_WERROR:-OFF}" \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE="${FLOW_BATCH_SIZE:-16}"
}

# usage: build FOLDER [CMAKE_OPTION...]
build() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)"
}

# Before anything is installed for a build that could not succeed.
require_toolchain() {
  local gcc cmake
  gcc=$(echo __GNUC__ | ${CXX:-c++} -E -P -x c++ - 2>/dev/null) || true
  cmake=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p') || true
  if ((${gcc:-0} >= 16)) && printf '4.4\n%s\n' "$cmake" | sort --version-sort --check=quiet; then return; fi
  echo "flowctl needs GCC 16 and CMake 4.4. Found: GCC ${gcc:-none} and CMake ${cmake:-none}." >&2
  echo "conda-forge has both and every library, and needs no root: see docs/install.md." >&2
  exit 1
}

build_programs() {
  require_toolchain
  scripts/install-packages build
  build "$build_dir" -DFLOW_TESTS=OFF
}

# usage: run_ctest FOLDER [CTEST_OPTION...]
run_ctest() {
  ctest --output-on-failure --no-tests=error --parallel "$(nproc)" --test-dir "$@"
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$1" | grep -v '^shellcheck' >&2
  exit 2
}
