stepwatch_test_suite(cli DEPENDS stepwatch)
