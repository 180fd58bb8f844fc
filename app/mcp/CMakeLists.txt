# `stepwatch mcp` is part of the command's program.
file(GLOB mcp_sources CONFIGURE_DEPENDS *.cpp)
add_library(stepwatch_mcp OBJECT ${mcp_sources})
target_compile_definitions(stepwatch_mcp PRIVATE STEPWATCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(stepwatch_mcp PRIVATE stepwatch_options)
stepwatch_warnings(stepwatch_mcp)
target_link_libraries(stepwatch PRIVATE stepwatch_mcp)
