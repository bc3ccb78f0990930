# Each folder of cli/, daemon/ and shared/ is a library, such as daemon_engine. It may include only
# the folders that it links, and those that they link.
#
# usage: flow_folder(FOLDER [CALLS TARGET...] [USES LIBRARY...])
function(flow_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "CALLS;USES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
  set(target ${part}_${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  set(whole flow_${part})

  if(FLOW_WHOLE_PROGRAM_BATCHES)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${whole})
    target_sources(${whole} PRIVATE ${files})
    target_link_libraries(${whole} PUBLIC ${arg_USES})
  else()
    add_library(${target} STATIC ${files})
    target_link_libraries(${target} PUBLIC ${arg_CALLS} ${arg_USES})
    target_link_libraries(${whole} INTERFACE ${target})
  endif()

  set(reach ${part}/${folder})
  foreach(called IN LISTS arg_CALLS)
    get_target_property(further ${called} FLOW_REACH)
    list(APPEND reach ${further})
  endforeach()
  list(REMOVE_DUPLICATES reach)
  set_target_properties(${target} PROPERTIES FLOW_REACH "${reach}")
  list(JOIN reach "|" allowed)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"")
    list(FILTER includes EXCLUDE REGEX "\"(${allowed})/")
    if(includes)
      message(SEND_ERROR "${file} has ${includes}, but ${target} does not link that folder. Calls "
                         "run one way: see docs/architecture.md.")
    endif()
  endforeach()
endfunction()

# Library templates cost some ten seconds for each target. So where the batch size is 0, as in CI,
# the folders of a part are compiled as one. What each may include is checked all the same.
if(CMAKE_UNITY_BUILD AND CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
  set(FLOW_WHOLE_PROGRAM_BATCHES ON)
endif()

# All the folders of cli/, daemon/ or shared/, such as flow_daemon.
function(flow_part name)
  if(FLOW_WHOLE_PROGRAM_BATCHES)
    add_library(flow_${name} STATIC)
    target_link_libraries(flow_${name} PUBLIC ${ARGN})
  else()
    add_library(flow_${name} INTERFACE)
  endif()
endfunction()
