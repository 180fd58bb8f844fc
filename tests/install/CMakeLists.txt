if(STEPWATCH_SANITIZE)
    set(flags "-fsanitize=${STEPWATCH_SANITIZE}")
endif()
add_test(NAME install/library COMMAND "${CMAKE_COMMAND}"
    "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DSTEPWATCH=$<TARGET_FILE:stepwatch>"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DGENERATOR=${CMAKE_GENERATOR}"
    "-DFLAGS=${flags}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/library_test.cmake")
set_tests_properties(install/library PROPERTIES LABELS install TIMEOUT 300)

if(STEPWATCH_GUI AND NOT STEPWATCH_SANITIZE)
    add_test(NAME install/packages COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(install/packages PROPERTIES LABELS install TIMEOUT 300 ENVIRONMENT
        "STEPWATCH_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/resources/packaging/portable")
endif()
