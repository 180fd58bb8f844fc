#pragma once

#include "stepwatch/cache/folder_cache.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/runs/discover/sparing.h"

namespace stepwatch {

/// Decides where the points of one folder's sources lie: on the heap, in the cache, or nowhere if nobody wants them.
class FolderPoints {
public:
    /// What it knows of one source.
    struct Account {
        std::string name; ///< In the cache.
        std::size_t points = 0;
        bool isRestored = false;
    };

    FolderPoints(Sparing sparing, const std::optional<CacheSettings>& cache, const std::string& place);

    /// For a source that has just been made of `file`. While loading, it gets what the cache has of it.
    Account admit(Source& source, const Format& format, const Candidate& file, bool isLoading);

    void dismiss(const Account& account) { m_points -= account.points; }

    /// Before the first read. `formats` has one for each source that may hold curves.
    void decideOnThinning(std::span<const Format* const> formats, bool oneOff);

    /// Reads, and then thins or moves what was read. Threads may read different sources at once.
    ReadReport read(Source& source, Account& account, ReadContext context, bool isLoading);

    std::size_t count() const { return m_points; }

    /// Null if there is none, or if points are being left out.
    FolderCache* cache() { return m_cache && !m_thins ? &*m_cache : nullptr; }

private:
    Sparing m_sparing;
    std::optional<FolderCache> m_cache;
    std::atomic<std::size_t> m_points = 0;
    bool m_hasRestored = false;
    bool m_thins = false;
};

} // namespace stepwatch
