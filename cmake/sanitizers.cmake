set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -g1")
add_compile_options(-fsanitize=${FLOW_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
# That check opens a pipe, so it reports false faults in a process that is out of descriptors.
add_compile_options(-fno-sanitize=vptr)
add_link_options(-fsanitize=${FLOW_SANITIZE})
# Relocating the data of their checks would take half of each short call.
add_link_options(-no-pie)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # As shared libraries, ASan and UBSan have a log each, and UBSan's ignores log_path.
  add_link_options(-static-libasan -static-libubsan -static-libtsan)
endif()

set(reports ${PROJECT_BINARY_DIR}/sanitizer-reports)
file(MAKE_DIRECTORY ${reports})
add_library(sanitizer_options OBJECT ${CMAKE_CURRENT_LIST_DIR}/sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE FLOW_REPORTS="${reports}")
link_libraries(sanitizer_options)
