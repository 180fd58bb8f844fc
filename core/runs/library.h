#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/cache/cache_settings.h"
#include "stepwatch/model/reading_rules.h"
#include "stepwatch/model/run.h"
#include "stepwatch/runs/discover/load_filter.h"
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
    /// The user's patterns for log lines.
    std::shared_ptr<const LinePatterns> patterns = {};
    ReadingChoices choices = {};
    /// Makes a finder for each run, which fills in its incidents on the thread that reads it, with no lock held.
    std::function<IncidentFinder()> makeIncidentFinder = {};
    const Clock* clock = &Clock::system();
    LoadFilter loadFilter = {};
    /// Without a cache, every point stays on the heap.
    std::optional<CacheSettings> cache = {};
    /// The least time after a poll before a file event causes the folder to be read again. Timed polls are not
    /// affected.
    double leastPauseSeconds = 0;
};

/// The callbacks run on the library's threads, one at a time, and never after its destructor. Keep them short.
struct LibraryListener {
    std::function<void(const RunPtr&)> runChanged;
    std::function<void(const std::string& id)> runRemoved;
    /// Called when the load progress or the problems have changed.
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

    /// Opens a folder or a file. Opening a root again rescans all of it, and retries what has failed.
    void open(const Location& root);
    void close(const std::string& root);

    /// Reads every open root again, with these patterns and choices in place of the earlier ones.
    void readWith(std::shared_ptr<const LinePatterns> patterns, ReadingChoices choices);

    /// Keeps the folders that are loaded, and gives up on the rest.
    void cancelLoading();

    /// Says whether anybody can see the runs. While nobody can, remote roots are polled less often.
    void setWatched(bool isWatched);

    /// The connection status of each remote root, by path. The listener is not told when it changes.
    std::map<std::string, LinkStatus> links() const;

    LoadProgress progress() const;

    /// Waits up to `seconds`, and returns whether loading is over.
    bool waitUntilLoaded(double seconds) const;

    /// All problems, in natural order of their paths.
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
