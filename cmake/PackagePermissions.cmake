# cpack runs this on the staged files. Their folders were made under the packager's umask, which may shut others out.
execute_process(COMMAND chmod -R a+rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
