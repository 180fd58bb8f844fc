stepwatch_test_suite(engine DEPENDS stepwatch)
