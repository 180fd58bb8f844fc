file(GLOB demo_sources CONFIGURE_DEPENDS *.cpp)
add_library(stepwatch_demo STATIC ${demo_sources})
target_include_directories(stepwatch_demo PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(stepwatch_demo PUBLIC Stepwatch::record)
stepwatch_warnings(stepwatch_demo)

# Unoptimised, the arithmetic could not keep the demo's pace in any preset.
set_source_files_properties(byte_model.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd" SKIP_UNITY_BUILD_INCLUSION ON)
