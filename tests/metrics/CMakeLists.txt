set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
add_subdirectory(ranks)

set_source_files_properties(ranks/main.cpp PROPERTIES HEADER_FILE_ONLY ON)
stepwatch_test_suite(metrics DEPENDS metrics_ranks)
target_compile_definitions(metrics_tests PRIVATE STEPWATCH_MPIRUN="${MPIEXEC_EXECUTABLE}")
