#pragma once

#include "stepwatch/cache/cache_settings.h"
#include "stepwatch/formats/source.h"
#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

/// What has been read in one folder, kept for later processes: the points in a ColumnFile, and beside it a manifest
/// with each source's state and each run's incidents. Whatever goes wrong, sources are simply read from their start.
class FolderCache {
public:
    /// A source, under a name that says all that its reading goes by.
    struct Named {
        std::string name;
        Source* source = nullptr;
    };

    /// Touches no file.
    FolderCache(CacheSettings settings, const std::string& place);

    /// Gives a new source what was kept under its name. Returns whether there was any.
    bool restore(const Named& named);

    /// Whether the folder has turned out big enough for points to have left the heap.
    bool isInUse() const { return m_columns != nullptr; }

    /// Moves a source's points off the heap, if the folder has enough: with `all`, the last few too. Thread-safe.
    void relieve(Contents& contents, std::size_t pointsInFolder, bool all);

    /// Null unless they were noted for that very `version`.
    IncidentsPtr incidentsOf(const std::string& runId, std::uint64_t version) const;
    void noteIncidents(const std::string& runId, std::uint64_t version, IncidentsPtr incidents);

    /// Whether so many points have come that they are worth keeping. Each time leaves some dead bytes behind.
    bool isBehind(std::size_t pointsInFolder) const;

    /// Keeps the sources, unless there is too little news. Call it once they are loaded, and whenever it `isBehind`.
    void keep(std::span<const Named> sources, std::size_t pointsInFolder);

    /// If not, points that were read from it may be wrong, and a new one must take its place.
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
        std::string boot; ///< After a power cut, a file may have its stamp and not its bytes.
        ColumnFile::Ledger ledger;
        std::uint64_t usefulBytes = 0; ///< At the most.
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
    std::mutex m_mutex; ///< For making the file, and counting its bytes.
    std::uint64_t m_countedBytes = 0;
    std::size_t m_lostMappings;
    bool m_isOpen = false;
    bool m_hasTriedToCreate = false;
    bool m_hasNews = false;
};

} // namespace stepwatch
