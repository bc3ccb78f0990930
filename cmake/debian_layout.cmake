# Run by CPack on the staged files, to put them as Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

# Debian's zsh searches site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(GLOB pages ${share}/man/*/*)
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
