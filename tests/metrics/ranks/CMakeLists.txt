add_executable(metrics_ranks main.cpp)
target_link_libraries(metrics_ranks PRIVATE Stepwatch::record MPI::MPI_CXX)
