include(GNUInstallDirs)

# flowctl looks for the other two beside itself.
set(programs flowctl flowctl-remote flowd)
install(TARGETS ${programs})
# Libraries outside the system's folders, such as conda's, are found where they were linked from.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man5 FILES_MATCHING PATTERN *.5)

install(FILES completions/_flowctl DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES completions/flowctl.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES completions/flowctl.bash RENAME flowctl
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(DIRECTORY schema/ DESTINATION ${CMAKE_INSTALL_DATADIR}/flowctl)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

include(${CMAKE_CURRENT_LIST_DIR}/package.cmake)
