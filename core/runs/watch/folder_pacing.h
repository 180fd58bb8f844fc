#pragma once

#include "stepwatch/runs/watch/folder_runs.h"

#include <algorithm>
#include <set>

namespace stepwatch {

/// What is known of a folder after a full poll. All times are in seconds.
struct PollFacts {
    bool live = false;
    bool sendsEvents = false;
    std::size_t files = 0;
    double quietFor = 0; ///< The time since the last sign of life.
    double pollCost = 0;
};

/// The time until a folder's next poll. File events are only hints, so even a quiet folder is polled once a minute.
double pollInterval(const PollFacts& facts);

/// What sets the polling rate of a remote folder, where each poll costs requests and there are no file events.
struct RemotePace {
    bool isBucket = false;
    bool isWatched = true; ///< A person can see the result.
};

/// The time until a remote folder's active files are polled again; with `atEverything`, until the folder is listed
/// again. A live folder with no active files is listed at the faster of the two rates.
double remotePollInterval(const PollFacts& facts, RemotePace pace, bool atEverything);

/// Limits the total polls per second of all growing folders. A hundred busy runs are then read a few steps at a time,
/// while a single run is read at once.
class PollRateLimiter {
public:
    /// Books a poll for a folder that has just grown, and returns the earliest time for it.
    double takeTurn(double now);

private:
    double m_bookedUntil = 0;
};

/// Decides when one folder is polled next, and how much of it is scanned. Times are steady seconds.
class FolderPacing {
public:
    struct Poll {
        bool everything = false;
        std::set<std::string> hints; ///< Names that have changed.
        double startedAt = 0;
    };

    explicit FolderPacing(double now) : m_changedAt(now) {}

    void setRemote(RemotePace pace) { m_remote = pace; }

    void requestFullScan() { m_needsFullScan = true; }

    /// After the present poll ends, no file event causes another poll before `time`.
    void waitUntil(double time) { m_turnAt = std::max(m_turnAt, time); }

    void noteNewSubfolder(double now) { m_changedAt = now; }

    /// Handles a file event about `name`; an empty name means that anything may have changed. Returns when to poll.
    double noteEvent(const std::string& name, double now);

    Poll beginPoll(double now, bool isLoaded);
    /// Ends a poll, and returns when to poll again. `runs` is null for a folder that is not read.
    double endPoll(const Poll& poll, const FolderUpdate& update, const FolderRuns* runs, double now);

private:
    double endRemotePoll(const Poll& poll, const FolderUpdate& update, const PollFacts& facts,
                         std::set<std::string> activeFiles, double now);

    std::optional<RemotePace> m_remote;
    std::set<std::string> m_hints;
    double m_changedAt;
    double m_pollAt = 0;
    double m_turnAt = 0;
    double m_hintsFrom = 0; ///< Events before this time wait, so that a busy file is read in batches.
    bool m_needsFullScan = true;
    bool m_sendsEvents = false;
};

} // namespace stepwatch
