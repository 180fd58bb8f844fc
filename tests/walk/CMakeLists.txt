if(STEPWATCH_GUI)
    stepwatch_test_suite(walk LIBRARIES stepwatch_ui DEPENDS stepwatch)
    target_sources(walk_tests PRIVATE ../ui/window_driver.cpp)
endif()
