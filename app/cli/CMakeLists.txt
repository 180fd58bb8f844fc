find_package(CLI11 REQUIRED)

# The window's program draws for `stepwatch plot`, and so reads the same options.
set(shared_sources options.cpp plot_arguments.cpp run_input.cpp terminal.cpp view_input.cpp)
add_library(stepwatch_options STATIC ${shared_sources})
target_include_directories(stepwatch_options PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(stepwatch_options PUBLIC stepwatch_core CLI11::CLI11)
stepwatch_warnings(stepwatch_options)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM cli_sources ${shared_sources})
add_executable(stepwatch ${cli_sources})
target_compile_definitions(stepwatch PRIVATE STEPWATCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(stepwatch PRIVATE stepwatch_options stepwatch_demo)
stepwatch_warnings(stepwatch)
install(TARGETS stepwatch COMPONENT command)

# The skill file is built into the program, so every package has it.
file(READ SKILL.md skill_text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS SKILL.md)
configure_file(skill_text.h.in generated/skill_text.h @ONLY)
set_source_files_properties(skill_command.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/generated")

# `stepwatch run` serves the Python package to its command, and finds it in ../share/stepwatch/python.
set(python_package "${PROJECT_SOURCE_DIR}/app/python/stepwatch")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/stepwatch/python")
file(CREATE_LINK "${python_package}" "${PROJECT_BINARY_DIR}/share/stepwatch/python/stepwatch" SYMBOLIC)
install(DIRECTORY "${python_package}" DESTINATION share/stepwatch/python COMPONENT command
    FILES_MATCHING PATTERN "*.py" PATTERN "__pycache__" EXCLUDE)
