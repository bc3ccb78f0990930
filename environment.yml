# Builds without root, on conda-forge's compiler and libraries:
#
#   micromamba create -y -f environment.yml && micromamba activate flowctl
#   cmake -B build -G Ninja -DFLOW_TESTS=OFF -DCMAKE_{PREFIX_PATH,INSTALL_PREFIX}="$CONDA_PREFIX"
#   cmake --build build --target install
name: flowctl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - asio
  - cli11
  - cpp-httplib
  - fmt
  - libabseil
  - libsodium
  - libsqlite
  - nlohmann_json
  - openssl
  - sqlitecpp
  - tomlplusplus
  - yaml-cpp
  # For the unit tests.
  - doctest
  - rapidcheck
