# Writes OUTPUT, a header that names the sources listed in LIST by their content. Run it with cmake -P.
file(READ "${LIST}" sources)
set(all "${COMPILER}")
foreach(source IN LISTS sources)
    file(SHA1 "${source}" hash)
    string(APPEND all "${hash}")
endforeach()
string(SHA1 hash "${all}")
file(WRITE "${OUTPUT}" "#pragma once\n#define STEPWATCH_SOURCE_IDENTITY \"${hash}\"\n")
