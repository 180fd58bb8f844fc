#pragma once

#include "stepwatch/storage/cache_folder.h"

namespace stepwatch {

/// Which folders get a cache, and where.
struct CacheSettings {
    CacheFolder folder;
    std::size_t leastPoints = 65'536; ///< Fewer are read again in a few milliseconds.

    /// Nothing if the user has turned it off, or has set a limit that mapping or writing large files would run into.
    static std::optional<CacheSettings> ofUser();
};

} // namespace stepwatch
