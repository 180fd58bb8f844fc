# Run by CPack, once the files are staged.
execute_process(COMMAND sh -c "umask 022 && python3 -B \"$@\"" - "${CMAKE_CURRENT_LIST_DIR}/../packaging/portable/notices.py"
    "${CPACK_TEMPORARY_DIRECTORY}/usr/share/doc/stepwatch/copyright" COMMAND_ERROR_IS_FATAL ANY)
