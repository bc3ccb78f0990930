find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

# One test program for each folder here.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${files})
  # Optimising assertions takes far longer than running them.
  target_compile_options(test_${folder} PRIVATE -O0)
  # Never both: the two programs use some of the same names for different types.
  target_link_libraries(test_${folder} PRIVATE test_main rapidcheck
                        $<IF:$<STREQUAL:${folder},cli>,flow_cli,flow_daemon>)
  set_target_properties(test_${folder} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Under a sanitizer, the large cases would take minutes.
  set(options)
  if(FLOW_SANITIZE)
    set(options --test-suite-exclude=large)
  endif()
  add_test(NAME unit.${folder} COMMAND test_${folder} ${options})
  set_tests_properties(unit.${folder} PROPERTIES LABELS unit TIMEOUT 600)
endforeach()
