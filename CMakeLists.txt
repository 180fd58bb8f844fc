cmake_minimum_required(VERSION 3.25)
project(Stepwatch VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A desktop monitor for machine-learning runs")

option(STEPWATCH_GUI "Build the window. When off, core and the command build without Qt." ON)
option(STEPWATCH_TESTS "Build the tests, which need Qt Test and RapidCheck" OFF)
option(STEPWATCH_WERROR "Treat compiler warnings in the source as errors" OFF)
set(STEPWATCH_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE_PROGRAM}")
endif()

if(STEPWATCH_SANITIZE)
    add_compile_options(-fsanitize=${STEPWATCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_definitions(STEPWATCH_SANITIZED _GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${STEPWATCH_SANITIZE})
endif()

# Leaving a member out of a designated initialiser is how options take their defaults.
# GCC 12 reports overlaps in std::string that cannot happen (its bug 105651).
function(stepwatch_warnings target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion
        -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${STEPWATCH_WERROR}>:-Werror>)
endfunction()

include(GNUInstallDirs)

add_subdirectory(core)
if(STEPWATCH_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts Svg DBus)
    add_subdirectory(ui)
endif()
add_subdirectory(app)
include(resources/cmake/install_desktop_files.cmake)
if(STEPWATCH_GUI AND PROJECT_IS_TOP_LEVEL)
    include(resources/cmake/debian_package.cmake)
endif()
if(STEPWATCH_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
