#pragma once

#include "stepwatch/base/os/platform.h"
#include "stepwatch/runs/watch/folder_node.h"

#include <condition_variable>
#include <mutex>
#include <unordered_set>

namespace stepwatch {

/// The threads of a Library. One waits for events and due times. Workers refresh folders, and no two have the same
/// folder.
///
/// Roots take turns, and a worker is added when all are stuck, so a hung mount stalls only its own root. The library's
/// mutex must be held for every call, and is held when a hook is called.
class FolderScheduler {
public:
    using Lock = std::unique_lock<std::mutex>;
    using Events = std::vector<platform::FileEvents::Event>;

    /// Both hooks may release the lock for a while. `refresh` must not throw.
    struct Hooks {
        std::function<void(const NodePtr&, Lock&)> refresh;
        std::function<void(const Events&, Lock&)> woke;
    };

    FolderScheduler(std::mutex& mutex, const Clock& clock, platform::FileEvents& events, Hooks hooks);

    /// Starts the threads. Each keeps `owner` alive, since `stop` abandons a thread that is stuck on a hung mount.
    /// Throws if the system cannot start even two threads.
    void start(const std::shared_ptr<void>& owner);
    void stop(Lock& lock);

    /// Schedules a refresh of the node at `when`, unless it is due sooner or is being refreshed.
    void schedule(const NodePtr& node, double when, bool goesFirst = false);

    /// Ends the refresh hook's hold on the node, so that it can be scheduled again.
    void release(const NodePtr& node) { m_taken.erase(node); }

    void cancel(const NodePtr& node);

private:
    struct RootQueue {
        std::deque<NodePtr> ready;
        std::size_t busy = 0;
        std::uint64_t lastTurn = 0;
    };

    using RootQueues = std::map<std::shared_ptr<OpenRoot>, RootQueue>;

    void addThread(void (FolderScheduler::*loop)(Lock&));
    void tryToAddWorker();
    void makeUpForWaitingWorkers();
    void keepTime(Lock& lock);
    void work(Lock& lock);
    RootQueues::iterator nextQueue();
    void clearDueTime(const NodePtr& node);

    std::mutex& m_mutex;
    const Clock& m_clock;
    platform::FileEvents& m_events;
    Hooks m_hooks;
    std::weak_ptr<void> m_owner;
    std::condition_variable m_workAvailable;
    std::condition_variable m_threadEnded;
    std::set<std::pair<double, NodePtr>> m_due;
    std::unordered_map<NodePtr, double> m_dueAt;
    std::unordered_set<NodePtr> m_taken; ///< The nodes that are queued or being refreshed.
    RootQueues m_queues;
    std::uint64_t m_turns = 0;
    std::size_t m_threads = 0;
    std::size_t m_idleWorkers = 0;
    std::size_t m_remoteJobs = 0;
    double m_lastJobAt = 0;
    double m_wakeAt = 0;
    bool m_stopping = false;
};

} // namespace stepwatch
