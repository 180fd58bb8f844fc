stepwatch_test_suite(policy DEPENDS stepwatch)
