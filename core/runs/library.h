#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/cache/cache_settings.h"
#include "stepwatch/model/run.h"
#include "stepwatch/runs/discover/sparing.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote/link_status.h"

#include <functional>
#include <map>

namespace stepwatch {

class LinePatterns;

struct LibraryOptions {
    /// Keep following the roots once they are loaded.
    bool watch = true;
    /// Use the system's file events as hints. Polling finds every change without them, a little later.
    bool fileEvents = true;
    /// The name of a format whose sources outrank all others.
    std::string preferredFormat = {};
    /// What the user has taught about log lines.
    std::shared_ptr<const LinePatterns> patterns = {};
    /// Makes a finder for each run, which fills in its incidents on the thread that reads it, with no lock held.
    std::function<IncidentFinder()> makeIncidentFinder = {};
    const Clock* clock = &Clock::system();
    Sparing sparing = {};
    /// With none, every point stays on the heap.
    std::optional<CacheSettings> cache = {};
    /// File events have a folder read no sooner than this after its last look. Polls keep their own pace.
    double leastPauseSeconds = 0;
};

/// Called on the library's threads, one call at a time, and never after its destructor. Keep the calls short.
struct LibraryListener {
    std::function<void(const RunPtr&)> runChanged;
    std::function<void(const std::string& id)> runRemoved;
    /// The progress or the problems have changed.
    std::function<void()> statusChanged;
};

struct LoadProgress {
    std::size_t foldersLoaded = 0;
    std::size_t foldersFound = 0;

    bool loading() const { return foldersLoaded < foldersFound; }
};

/// Finds the runs below some roots, loads them in parallel and follows them. It writes only to the cache
/// and to temporary files.
///
/// Thread-safe, and no call touches a file, so a hung mount stalls its own root and nothing else.
class Library {
public:
    Library(LibraryOptions options, LibraryListener listener);
    Library(const Library&) = delete;
    Library& operator=(const Library&) = delete;
    ~Library();

    /// `root` is a folder or a file. Opening one again looks at all of it afresh, and retries what has failed.
    void open(const Location& root);
    void close(const std::string& root);

    /// Reads every open root again, with these patterns in place of the earlier ones.
    void setPatterns(std::shared_ptr<const LinePatterns> patterns);

    /// Keeps the folders that are loaded, and gives up on the rest.
    void cancelLoading();

    /// While nobody can see them, remote roots are polled less often.
    void setWatched(bool isWatched);

    /// Of the remote roots, by path. No listener hears of a change.
    std::map<std::string, LinkStatus> links() const;

    LoadProgress progress() const;

    /// Returns whether loading is over.
    bool waitUntilLoaded(double seconds) const;

    /// In natural order of their paths.
    std::vector<Problem> problems() const;

private:
    class Engine;
    std::shared_ptr<Engine> m_engine; ///< Shared with its threads, which a hung mount may keep alive.
};

struct LoadedRuns {
    std::vector<RunPtr> runs; ///< In natural order. Runs below different roots may have the same name.
    std::vector<Problem> problems;
};

/// Reads everything below `paths` once. `onProgress` is called on this thread, about ten times a second.
LoadedRuns loadRuns(std::span<const std::string> paths, LibraryOptions options = {},
                    const std::function<void(LoadProgress)>& onProgress = {});

} // namespace stepwatch
