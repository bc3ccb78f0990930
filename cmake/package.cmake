# The Debian package and the self-contained archive, which scripts/package builds.

# Where a package keeps the libraries that it carries. With the version in its name, unpacking a new
# archive over an old one takes nothing from a daemon that is running.
set(private_folder lib/flowctl-${PROJECT_VERSION})
foreach(program flowd flowctl-remote)
  target_link_options(${program} PRIVATE "LINKER:-rpath,$ORIGIN/../${private_folder}")
endforeach()

# The archive's bin/ has only static programs. flowctl is one, and the other two, whose libraries are
# only shared ones, are started by archive/start.cpp.
add_executable(archive-start EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/archive/start.cpp)
target_compile_definitions(archive-start PRIVATE FLOW_PRIVATE_FOLDER="${private_folder}")
# Where the compiler gives programs a fixed address, flowd would be loaded over its starter.
set_target_properties(archive-start PROPERTIES POSITION_INDEPENDENT_CODE ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/archive)
target_link_options(archive-start PRIVATE -static-pie -s LINKER:--fatal-warnings)
set(CPACK_FLOW_PRIVATE_FOLDER ${private_folder})
set(CPACK_FLOW_ARCHIVE_PROGRAMS ${PROJECT_BINARY_DIR}/archive)

# `--target package` makes the Debian package alone, as the archive needs that starter first.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_FILE_NAME flowctl-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_PACKAGE_CONTACT "The flowctl project")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs flows of shell steps with run limits, retries, approvals, schedules and\nwebhooks. Steps outlive the daemon.")
# dpkg-shlibdeps adds the system's libraries, at the versions that the programs were linked with.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
include(CPack)
