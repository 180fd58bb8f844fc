stepwatch_test_suite(mcp DEPENDS stepwatch)
