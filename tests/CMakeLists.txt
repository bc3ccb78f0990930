add_subdirectory(unit)

# The system's Python comes first: it is the one that the system's pytest is installed for.
find_program(FLOW_PYTHON python3 HINTS /usr/bin REQUIRED)

# A folder of pytest files, run against the built programs under the CTest label of its name.
function(flow_pytest_suite folder)
  add_test(NAME ${folder} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${FLOW_PYTHON} -B -m pytest -q ${ARGN} ${folder})
  set_tests_properties(${folder} PROPERTIES LABELS ${folder} TIMEOUT 1200
                       ENVIRONMENT FLOW_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endfunction()

flow_pytest_suite(e2e -n 4)

# These need a browser, a Slurm cluster and Debian's tools, so scripts/test runs them only with --all.
foreach(folder dashboard slurm package)
  flow_pytest_suite(${folder})
endforeach()
