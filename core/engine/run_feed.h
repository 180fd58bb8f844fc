#pragma once

#include "stepwatch/runs/library.h"
#include "stepwatch/workspace/run_fingerprint.h"

#include <mutex>

namespace stepwatch {

/// Follows some roots for a front end with an event loop. The library's threads leave the newest snapshot of each run
/// here, and the front end's thread takes them in batches. All its functions are for that one thread.
class RunFeed {
public:
    struct Batch {
        RunSnapshots snapshots;
        bool hasStatusChanged = false; ///< The roots, the progress or the problems.
    };

    /// `wake` is called from any thread: once whenever a batch starts to fill, and for the first run of all.
    RunFeed(LibraryOptions options, std::function<void(bool isFirstRun)> wake);

    void open(const Location& root);
    void close(const std::string& root);

    /// In the order in which they were opened.
    const std::vector<std::string>& roots() const { return m_roots; }

    /// A path below an open root is in that root's storage, and any other on this machine.
    Location locate(const std::string& path) const;

    Batch takeBatch();
    /// Whether all that the roots hold has been taken.
    bool hasDelivered();

    const ReadingRules& reading() const { return m_reading; }

    /// Reads the open files again, unless a pattern is malformed.
    Result<void> setReading(ReadingRules rules);

    /// Tries every link that is down.
    void reconnect() const;

    /// For these, see Library.
    std::map<std::string, LinkStatus> links() const { return m_library->links(); }

    LoadProgress progress() const { return m_library->progress(); }

    std::vector<Problem> problems() const { return m_library->problems(); }

    void cancelLoading() { m_library->cancelLoading(); }

    void setWatched(bool isWatched) { m_library->setWatched(isWatched); }

private:
    /// From any thread. Without an id, it is the status that has changed.
    void post(const std::string& id, RunPtr run);

    std::function<void(bool)> m_wake;
    std::vector<std::string> m_roots;
    std::map<std::string, Location> m_locations;
    ReadingRules m_reading;

    std::mutex m_mutex; ///< Guards the next two, and is the last lock that any thread takes.
    Batch m_pending;
    bool m_hasSeenRun = false;

    std::unique_ptr<Library> m_library; ///< Last, so that its threads stop first.
};

} // namespace stepwatch
