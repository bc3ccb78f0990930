find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)

# Each shared library costs start-up time on every call of flowctl, so the small ones that it needs
# are linked from their archives where the system has them.
function(flow_small_library target header)
  find_path(${target}_INCLUDE ${header} REQUIRED)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${${target}_INCLUDE})
  foreach(name IN LISTS ARGN)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} NAMES_PER_DIR REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_LIBRARY})
    if(NOT ${name}_LIBRARY MATCHES "\\.a$")
      set(FLOW_HAS_SHARED_SMALL_LIBRARY ON PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

flow_small_library(dep_yaml yaml-cpp/yaml.h yaml-cpp)
# Its own CMake package names a target that CMake has deprecated.
flow_small_library(dep_sqlitecpp SQLiteCpp/Database.h SQLiteCpp)
flow_small_library(dep_sodium sodium.h sodium)
flow_small_library(dep_xxhash xxhash.h xxhash)
flow_small_library(dep_time absl/time/time.h absl_time absl_time_zone absl_civil_time absl_strings
                   absl_strings_internal absl_int128 absl_base absl_throw_delegate
                   absl_raw_logging_internal)

add_library(dep_httplib INTERFACE)
pkg_check_modules(HTTPLIB IMPORTED_TARGET cpp-httplib)
if(HTTPLIB_FOUND)
  target_link_libraries(dep_httplib INTERFACE PkgConfig::HTTPLIB)
else()
  find_package(httplib REQUIRED)
  # conda-forge's is only a header, and leaves gzip off.
  find_package(ZLIB REQUIRED)
  target_compile_definitions(dep_httplib INTERFACE CPPHTTPLIB_ZLIB_SUPPORT)
  target_link_libraries(dep_httplib INTERFACE httplib::httplib ZLIB::ZLIB)
endif()

# Its compile flags would add -pthread, which the C library no longer needs.
pkg_check_modules(RE2 REQUIRED re2)
add_library(dep_re2 INTERFACE)
target_include_directories(dep_re2 SYSTEM INTERFACE ${RE2_INCLUDE_DIRS})
target_link_libraries(dep_re2 INTERFACE ${RE2_LINK_LIBRARIES})
