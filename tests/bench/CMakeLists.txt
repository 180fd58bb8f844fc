# Plain programs, which ./dev bench builds and runs. None is a test.
add_custom_target(benchmarks)
function(stepwatch_benchmark name library)
    add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARGN})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE ${library})
    # A baseline must be vectorised as well as the code that is held against it.
    target_compile_options(${name} PRIVATE -O3)
    stepwatch_warnings(${name})
    add_dependencies(benchmarks ${name})
endfunction()

stepwatch_benchmark(record_bench Stepwatch::record)
stepwatch_benchmark(bare_read Stepwatch::record)
stepwatch_benchmark(make_runs stepwatch_core synthetic_run.cpp)
stepwatch_benchmark(expression_bench stepwatch_core)
if(STEPWATCH_GUI)
    stepwatch_benchmark(window_bench stepwatch_ui frame_times.cpp live_costs.cpp slider_times.cpp stock_charts.cpp synthetic_run.cpp)
endif()
