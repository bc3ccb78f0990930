# A libFuzzer program, fuzz/fuzz_NAME, for each NAME.cpp here:
#
#   CXX=clang++-22 cmake -B build-fuzz -DFLOW_FUZZ=ON -DFLOW_SANITIZE=address,undefined
#   cmake --build build-fuzz --target fuzz_definition
#   mkdir build-fuzz/corpus
#   build-fuzz/fuzz/fuzz_definition -max_total_time=60 -dict=tests/fuzz/definition.dict \
#     build-fuzz/corpus examples
#
# On Debian, libFuzzer is in libclang-rt-22-dev. -DCMAKE_BUILD_TYPE=Sanitize builds much sooner, and
# runs slower. Stack traces are written to build-fuzz/sanitizer-reports.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  # Only the folders that it includes, so that it need not wait for the rest to build.
  file(STRINGS ${source} folders REGEX "^#include \"(cli|daemon|shared)/")
  list(TRANSFORM folders REPLACE "^#include \"([a-z]+)/([a-z]+)/.*" "\\1_\\2")
  target_link_libraries(fuzz_${name} PRIVATE ${folders})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endforeach()
