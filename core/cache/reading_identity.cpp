#include "stepwatch/cache/reading_identity.h"

#include "source_identity.h"
#include "stepwatch/storage/storage.h"

#include <cstdlib>

namespace stepwatch {

const std::string& readingIdentity()
{
    static const std::string identity = [] {
        const char* const zone = std::getenv("TZ");
        const std::uint64_t systemZone = Storage::local().stat("/etc/localtime").value_or(FileInfo()).version;
        return STEPWATCH_SOURCE_IDENTITY " " + std::to_string(systemZone) +
               (zone != nullptr ? std::string(" ") + zone : "");
    }();
    return identity;
}

} // namespace stepwatch
