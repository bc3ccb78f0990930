# Run by CPack on the staged files, to add libraries and put each package's files in their places.

# Fills the private folder with `which` libraries (all or foreign), and adds their licences.
function(carry_libraries which root)
  execute_process(COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../scripts/carry-libraries ${which}
                          ${root}/${CPACK_FLOW_PRIVATE_FOLDER} ${root}/share/doc/flowctl/licenses
                          ${root}/bin/flowd ${root}/bin/flowctl-remote
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(lay_out_archive root)
  carry_libraries(all ${root})
  foreach(name flowd flowctl-remote)
    file(RENAME ${root}/bin/${name} ${root}/${CPACK_FLOW_PRIVATE_FOLDER}/${name})
    file(COPY_FILE ${CPACK_FLOW_ARCHIVE_PROGRAMS}/archive-start ${root}/bin/${name})
  endforeach()
endfunction()

function(lay_out_debian_package root)
  carry_libraries(foreign ${root})
  # Debian's zsh searches site-functions only under /usr/local.
  file(RENAME ${root}/share/zsh/site-functions ${root}/share/zsh/vendor-completions)
  file(GLOB pages ${root}/share/man/*/*)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(CPACK_GENERATOR STREQUAL DEB)
  lay_out_debian_package(${CPACK_TEMPORARY_DIRECTORY}/usr)
else()
  lay_out_archive(${CPACK_TEMPORARY_DIRECTORY})
endif()
