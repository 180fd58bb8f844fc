add_subdirectory(cli)
if(STEPWATCH_GUI)
    add_subdirectory(gui)
endif()
