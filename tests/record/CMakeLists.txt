stepwatch_test_suite(record)
# faults_test.cpp stands between the recorder and these calls.
foreach(call open openat close write pread fsync ftruncate flock fstat fstatat fchmod mkdirat renameat renameat2 unlinkat)
    target_link_options(record_tests PRIVATE "LINKER:--wrap=${call}")
endforeach()

# Stand-ins for NVIDIA's library, with today's functions and with those of an old driver.
foreach(driver new old)
    add_library(mock_nvml_${driver} MODULE mock_nvml/mock_nvml.cc)
    set_target_properties(mock_nvml_${driver} PROPERTIES PREFIX "" OUTPUT_NAME libnvidia-ml SUFFIX .so.1
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/../mock_nvml/${driver}")
    add_dependencies(record_tests mock_nvml_${driver})
endforeach()
target_compile_definitions(mock_nvml_old PRIVATE OLD_DRIVER)
