#pragma once

#include "stepwatch/runs/merge/run_groups.h"
#include "stepwatch/runs/watch/job_log.h"
#include "stepwatch/runs/watch/liveness.h"

namespace stepwatch {

struct FolderSettings {
    std::string root; ///< The path that was opened: `folder`, an ancestor of it, or one file in it.
    std::string folder;
    std::string onlyFile; ///< Set when the root is a file.
    std::string preferredFormat;
    bool oneOff = false;
    std::shared_ptr<const LinePatterns> patterns = {};
    std::uint64_t identity = 0; ///< The folder's identity; see FileInfo::identity.
    std::function<IncidentFinder()> makeIncidentFinder = {};
    LoadFilter loadFilter = {};
    std::optional<CacheSettings> cache = {};
    std::shared_ptr<const ReadingChoices> choices = std::make_shared<const ReadingChoices>(); ///< Never null.
    std::string hydraFolder = {}; ///< The output folder of a Hydra job that lies a little above; empty if none does.
};

struct FolderUpdate {
    std::vector<RunPtr> changed;
    std::vector<std::string> removed;
    std::vector<Subfolder> subfolders;
    std::vector<std::string> absorbed;            ///< Subfolders that have turned out to be part of a run here.
    std::optional<std::vector<Problem>> problems; ///< Set when they have changed.
    std::string hydraFolder;                      ///< The FolderSettings::hydraFolder of the subfolders.
    ReadReport report;
    bool grew = false; ///< A run that was known has new points.
};

/// The runs of one folder. It has no threads and never waits; Library decides when to refresh it.
class FolderRuns {
public:
    FolderRuns(const Storage& storage, const Clock& clock, FolderSettings settings,
               std::function<void(const std::string&)> onFolder = {});

    /// Scans the whole folder if `everything` is set, and otherwise only `hints`, which are names relative to the
    /// folder.
    FolderUpdate refresh(bool everything, const std::set<std::string>& hints = {});

    std::size_t runCount() const { return m_runs.size(); }

    bool hasLiveRun() const;

    /// Seconds since the last sign of life from any run here that may still continue; infinite if there is no such run.
    double quietFor() const;

    std::set<std::string> activeFiles() const { return m_sources->activeFiles(m_clock.steady()); }

    std::size_t fileCount() const { return m_sources->fileCount(); }

private:
    struct Tracked {
        RunPtr run;
        Liveness liveness;
        JobLog jobLog;
        std::vector<std::uint64_t> revisions;
        std::shared_ptr<const RunDetails> details;
        MergeState merged;
        IncidentFinder findIncidents;
        double modified = 0;
    };

    void startReading();
    std::size_t nextBudget() const;
    std::string_view pathBelowRoot() const;
    bool mayHoldWantedRun(std::span<const FolderEntry> files) const;
    IncidentsPtr incidentsOf(const Run& run, Tracked& tracked) const;
    std::string nameOf(const RunGroup& group, const RunDetails& details) const;
    std::shared_ptr<Run> assemble(const RunGroup& group, Tracked& tracked, bool regrouped) const;
    std::pair<RunState, std::shared_ptr<const RunDetails>> judge(const Run& run, Tracked& tracked) const;
    void rebuild(FolderUpdate& update, bool allWasRead);
    void publish(std::shared_ptr<Run> run, Tracked& tracked, FolderUpdate& update) const;
    void rejudge(FolderUpdate& update);

    const Storage& m_storage;
    const Clock& m_clock;
    FolderSettings m_settings;
    std::function<void(const std::string&)> m_onFolder;
    std::unique_ptr<FolderSources> m_sources;
    std::map<std::string, Tracked> m_runs;
    std::vector<Problem> m_problems;
    std::vector<SideLog> m_sideLogs;
    bool m_loaded = false;
};

} // namespace stepwatch
