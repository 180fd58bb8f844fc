# Plain programs, which ./dev bench builds and runs. None is a test.
file(GLOB benchmarks CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS benchmarks)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL "${source}")
    target_link_libraries(${name} PRIVATE $<IF:$<STREQUAL:${name},record_bench>,Stepwatch::record,stepwatch_core>)
    # A baseline must be vectorised as well as the code that is held against it.
    target_compile_options(${name} PRIVATE -O3)
    stepwatch_warnings(${name})
endforeach()
