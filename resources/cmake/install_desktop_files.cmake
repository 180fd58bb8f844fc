# What a shell and a desktop need beside the programs: man page, completion, menu entry and icon.
set(packaging "${PROJECT_SOURCE_DIR}/resources/packaging")

# The page is made while installing, so that building never has to run the command.
set(man_page "${PROJECT_BINARY_DIR}/stepwatch.1.gz")
install(CODE "
    file(REMOVE [[${man_page}]])
    execute_process(COMMAND bash [[${packaging}/man_page.sh]] [[$<TARGET_FILE:stepwatch>]] COMMAND gzip -9n
        OUTPUT_FILE [[${man_page}]] COMMAND_ERROR_IS_FATAL ANY)" COMPONENT command)
install(FILES "${man_page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" COMPONENT command)
install(FILES "${packaging}/completion.bash" RENAME stepwatch
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" COMPONENT command)

if(STEPWATCH_GUI)
    install(FILES "${packaging}/stepwatch.desktop" DESTINATION "${CMAKE_INSTALL_DATADIR}/applications" COMPONENT window)
    install(FILES "${PROJECT_SOURCE_DIR}/resources/icons/stepwatch.svg"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps" COMPONENT window)
endif()
