stepwatch_test_suite(cache)
