# Installs the library, builds the manual's example against it outside the tree, and reads back the run it records.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

function(fail why)
    file(REMOVE_RECURSE "${scratch}")
    message(FATAL_ERROR "${why}")
endfunction()

function(run)
    execute_process(COMMAND ${ARGV} WORKING_DIRECTORY "${scratch}"
        RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
    if(NOT status EQUAL 0)
        fail("${ARGV}: ${status}\n${output}${errors}")
    endif()
    set(output "${output}" PARENT_SCOPE)
endfunction()

function(extract_first_block language file)
    file(READ "${SOURCE}/docs/cpp.md" manual)
    if(NOT manual MATCHES "```${language}\n([^`]*)```")
        fail("docs/cpp.md has no ${language} block")
    endif()
    file(WRITE "${scratch}/${file}" "${CMAKE_MATCH_1}")
endfunction()

function(expect expected)
    string(JSON found ERROR_VARIABLE ignored GET "${output}" runs 0 ${ARGN})
    if(NOT found STREQUAL expected)
        fail("${ARGN} is '${found}', not '${expected}', in ${output}")
    endif()
endfunction()

run("${CMAKE_COMMAND}" --install "${BUILD}" --component library --prefix "${scratch}/prefix")
extract_first_block(cpp train.cpp)
extract_first_block(cmake CMakeLists.txt)

# No installed header may need one that was left behind.
file(GLOB_RECURSE headers "${scratch}/prefix/*.h")
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
file(WRITE "${scratch}/headers.cpp" ${headers})
file(APPEND "${scratch}/CMakeLists.txt" "target_sources(train PRIVATE headers.cpp)\n")

run("${CMAKE_COMMAND}" -S . -B build -G "${GENERATOR}" "-DCMAKE_PREFIX_PATH=${scratch}/prefix"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_CXX_FLAGS=${FLAGS}")
run("${CMAKE_COMMAND}" --build build)
run("${scratch}/build/train")

run("${STEPWATCH}" ls runs --json)
expect(finished state)
expect(1000 metrics train/loss points)
run("${STEPWATCH}" export runs)
expect(sgd config optim name)
if(NOT EXISTS "${scratch}/runs/first/metrics_step100.json")
    fail("the example saved no step file")
endif()
file(REMOVE_RECURSE "${scratch}")
