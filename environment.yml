# The compiler and libraries for a build without root: see docs/install.md.
name: flowctl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx >=16
  - cmake >=4.4
  - ninja
  - pkg-config
  - cli11
  - cpp-httplib
  - fmt
  - libabseil
  - re2
  - libsodium
  - libsqlite
  - nlohmann_json
  - openssl
  - sqlitecpp
  - tomlplusplus
  - xxhash
  - yaml-cpp
  - zlib
  # For the unit tests.
  - doctest
  - rapidcheck
