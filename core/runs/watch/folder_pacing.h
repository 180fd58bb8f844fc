#pragma once

#include "stepwatch/runs/watch/folder_runs.h"

#include <algorithm>
#include <set>

namespace stepwatch {

/// What is known of a folder after a full look at it. All times are in seconds.
struct PollFacts {
    bool live = false;
    bool sendsEvents = false;
    std::size_t files = 0;
    double quietFor = 0; ///< Since any sign of life.
    double lookCost = 0;
};

/// When to look at a folder again. Events are hints and polling is the truth, so even a quiet one is never left for
/// more than a minute.
double pollInterval(const PollFacts& facts);

/// Each look at a remote folder costs requests, and it sends no events.
struct RemotePace {
    bool isBucket = false;
    bool isWatched = true; ///< A person can see the result.
};

/// When to look at the files that have been changing; and, with `atEverything`, when to list the folder. A live folder
/// with no such files is listed at the first pace.
double remotePollInterval(const PollFacts& facts, RemotePace pace, bool atEverything);

/// Shares a fixed number of looks a second among the folders that grow, so that a hundred busy runs are read a few
/// steps at a time, and a single one at once.
class LookBudget {
public:
    /// Returns the time before which a folder that has just grown is not looked at again.
    double takeTurn(double now);

private:
    double m_bookedUntil = 0;
};

/// Decides when one folder is looked at next, and at how much of it. Times are steady seconds.
class FolderPacing {
public:
    struct Look {
        bool everything = false;
        std::set<std::string> hints; ///< Names that have changed.
        double startedAt = 0;
    };

    explicit FolderPacing(double now) : m_changedAt(now) {}

    void setRemote(RemotePace pace) { m_remote = pace; }

    void doubtEverything() { m_looksAtEverything = true; }

    /// Once the present look has ended, no event brings another about before `time`.
    void waitUntil(double time) { m_turnAt = std::max(m_turnAt, time); }

    void noteNewSubfolder(double now) { m_changedAt = now; }

    /// Takes an event about `name`, or with no name about anything. Returns when to look.
    double hear(const std::string& name, double now);

    Look beginLook(double now, bool isLoaded);
    /// Returns when to look again. `runs` is null for a folder that is not read.
    double endLook(const Look& look, const FolderUpdate& update, const FolderRuns* runs, double now);

private:
    double endRemoteLook(const Look& look, const FolderUpdate& update, const PollFacts& facts,
                         std::set<std::string> activeFiles, double now);

    std::optional<RemotePace> m_remote;
    std::set<std::string> m_hints;
    double m_changedAt;
    double m_pollAt = 0;
    double m_turnAt = 0;
    double m_hintsFrom = 0; ///< Events before then wait, so that a busy file is read in batches.
    bool m_looksAtEverything = true;
    bool m_sendsEvents = false;
};

} // namespace stepwatch
