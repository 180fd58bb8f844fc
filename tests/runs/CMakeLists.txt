stepwatch_test_suite(runs)
