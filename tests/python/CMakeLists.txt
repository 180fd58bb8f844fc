add_test(NAME python/package COMMAND /usr/bin/python3 -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python/package PROPERTIES LABELS python TIMEOUT 600 ENVIRONMENT
    "STEPWATCH_BIN=$<TARGET_FILE:stepwatch>;PYTHONPATH=${PROJECT_SOURCE_DIR}/app/python;PYTHONDONTWRITEBYTECODE=1;STEPWATCH_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")
