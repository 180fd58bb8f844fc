stepwatch_test_suite(base)
