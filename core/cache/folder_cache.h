#pragma once

#include "stepwatch/cache/cache_settings.h"
#include "stepwatch/formats/source.h"
#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

/// Keeps what has been read in one folder for later processes: the points in a ColumnFile, and a manifest with each
/// source's state and each run's incidents. After any failure of the cache, sources are read from their start.
class FolderCache {
public:
    /// A source with its cache key. The key covers everything that affects how the source is read.
    struct Named {
        std::string name;
        Source* source = nullptr;
    };

    /// The constructor does no file access.
    FolderCache(CacheSettings settings, const std::string& place);

    /// Restores a new source from the state saved under its name. Returns whether there was such a state.
    bool restore(const Named& named);

    /// Whether the folder is big enough that its points have been moved from the heap to the column file.
    bool isInUse() const { return m_columns != nullptr; }

    /// Moves a source's points from the heap to disk, if the folder has enough points. With `all`, partly filled chunks
    /// move too. Thread-safe.
    void spillToDisk(Contents& contents, std::size_t pointsInFolder, bool all);

    /// The cached incidents of a run; null unless they were saved for exactly this `version`.
    IncidentsPtr incidentsOf(const std::string& runId, std::uint64_t version) const;
    void noteIncidents(const std::string& runId, std::uint64_t version, IncidentsPtr incidents);

    /// Whether enough new points have arrived to be worth saving again. Each save leaves some dead bytes in the file.
    bool isBehind(std::size_t pointsInFolder) const;

    /// Saves the sources, unless too little has changed. Call it once they are loaded, and whenever `isBehind` is true.
    void keep(std::span<const Named> sources, std::size_t pointsInFolder);

    /// Whether the cache file is intact. If not, points read from it may be wrong, and this object must be replaced.
    bool isSound() const;

private:
    struct KeptSource {
        std::uint64_t exactVersion = 0;
        std::string state;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(exactVersion, state);
        }
    };

    struct Manifest {
        std::string boot; ///< The boot id. After a power cut, a file may match its fingerprint yet have lost bytes.
        ColumnFile::Ledger ledger;
        std::uint64_t usefulBytes = 0; ///< An upper bound on the column file's bytes that are still in use.
        std::size_t points = 0;
        std::map<std::string, KeptSource> sources;
        std::map<std::string, std::pair<std::uint64_t, IncidentsPtr>> incidents;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(boot, ledger, usefulBytes, points, sources, incidents);
        }
    };

    void open();
    ColumnFile* columnsToFill();
    void noteGrowth();

    CacheSettings m_settings;
    std::string m_key;
    Manifest m_manifest;
    std::shared_ptr<ColumnFile> m_columns;
    std::mutex m_mutex; ///< Guards creating the column file and counting its bytes.
    std::uint64_t m_countedBytes = 0;
    std::size_t m_lostMappings;
    bool m_isOpen = false;
    bool m_hasTriedToCreate = false;
    bool m_hasNews = false;
};

} // namespace stepwatch
