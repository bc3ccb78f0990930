cmake_minimum_required(VERSION 4.4)
project(flowctl VERSION 2.0.0 LANGUAGES C CXX
        DESCRIPTION "A durable workflow runner for developers, shell scripts and CI jobs")

option(FLOW_TESTS "Build the tests" ON)
option(FLOW_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
option(FLOW_WERROR "Treat warnings as errors" OFF)
set(FLOW_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

if(FLOW_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
  add_subdirectory(tests/fuzz)
endif()

add_subdirectory(shared)
add_subdirectory(daemon)
add_subdirectory(cli)
include(cmake/install.cmake)

if(FLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
