#pragma once

#include "stepwatch/cache/folder_cache.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/runs/discover/load_filter.h"

namespace stepwatch {

/// Decides where the points of one folder's sources are kept: on the heap, in the cache, or nowhere if they are
/// filtered out.
class FolderPoints {
public:
    /// The bookkeeping for one source.
    struct Account {
        std::string name; ///< The source's key in the cache.
        std::size_t points = 0;
        bool isRestored = false;
    };

    FolderPoints(LoadFilter loadFilter, const std::optional<CacheSettings>& cache, const std::string& place);

    /// Registers a source that has just been opened for `file`. While loading, this restores its cached state.
    Account admit(Source& source, const Format& format, const Candidate& file, bool isLoading);

    void dismiss(const Account& account) { m_points -= account.points; }

    /// Decides whether unwanted metrics are thinned; call it before the first read. `formats` has an entry for each
    /// source that may hold curves.
    void decideOnThinning(std::span<const Format* const> formats, bool oneOff);

    /// Reads a source, then thins its new points or moves them to disk. Threads may read different sources at once.
    ReadReport read(Source& source, Account& account, ReadContext context, bool isLoading);

    std::size_t count() const { return m_points; }

    /// The folder's cache; null if there is none, or if metrics are being thinned.
    FolderCache* cache() { return m_cache && !m_thins ? &*m_cache : nullptr; }

private:
    LoadFilter m_loadFilter;
    std::optional<FolderCache> m_cache;
    std::atomic<std::size_t> m_points = 0;
    bool m_hasRestored = false;
    bool m_thins = false;
};

} // namespace stepwatch
