#pragma once

#include "stepwatch/storage/cache_folder.h"

namespace stepwatch {

/// Which folders get a cache, and where.
struct CacheSettings {
    CacheFolder folder;
    std::size_t leastPoints = 65'536; ///< Fewer are read again in a few milliseconds.

    /// The user's settings; nullopt if the cache is turned off, or a resource limit would break mapping or writing
    /// large files.
    static std::optional<CacheSettings> ofUser();
};

} // namespace stepwatch
