if(STEPWATCH_GUI)
    stepwatch_test_suite(ui LIBRARIES stepwatch_ui Qt6::Svg DEPENDS stepwatch stepwatch-gui)
endif()
