if(STEPWATCH_GUI)
    stepwatch_test_suite(ui LIBRARIES stepwatch_ui DEPENDS stepwatch stepwatch-gui)
endif()
