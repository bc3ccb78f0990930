# A libFuzzer program, fuzz/fuzz_NAME, for each NAME.cpp here:
#
#   CXX=clang++-22 cmake -B build-fuzz -DFLOW_FUZZ=ON -DFLOW_SANITIZE=address,undefined
#   cmake --build build-fuzz --target fuzz_definition
#   mkdir build-fuzz/corpus
#   build-fuzz/fuzz/fuzz_definition -max_total_time=60 -dict=tests/fuzz/definition.dict \
#     build-fuzz/corpus examples
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  # Most need nothing of the daemon, and so need not wait for it to build.
  file(STRINGS ${source} daemon_includes REGEX "^#include \"daemon/")
  target_link_libraries(fuzz_${name} PRIVATE flow_shared $<$<BOOL:${daemon_includes}>:flow_daemon>)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endforeach()
