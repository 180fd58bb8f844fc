stepwatch_test_suite(record)
# faults_test.cpp stands between the recorder and these calls.
foreach(call open openat close write pread fsync ftruncate flock fstat fstatat fchmod mkdirat renameat renameat2 unlinkat)
    target_link_options(record_tests PRIVATE "LINKER:--wrap=${call}")
endforeach()
