#pragma once

#include "stepwatch/base/platform.h"
#include "stepwatch/runs/folder_runs.h"
#include "stepwatch/runs/library.h"

#include <condition_variable>
#include <mutex>
#include <shared_mutex>

namespace stepwatch {

/// One thread waits for events and due times; workers refresh folders, never two the same one.
///
/// `m_mutex` guards everything but a busy node's `runs`, and is never held across a file operation or a listener.
class Library::Engine : public std::enable_shared_from_this<Engine> {
public:
    Engine(LibraryOptions options, LibraryListener listener);

    void start();
    void stop();
    void open(const std::string& path);
    void close(const std::string& path);
    void cancelLoading();
    LoadProgress progress() const;
    bool waitUntilLoaded(double seconds) const;
    std::vector<Problem> problems() const;

private:
    struct Node;
    using NodePtr = std::shared_ptr<Node>;

    struct Root {
        std::string path;

        std::map<std::string, NodePtr> nodes;
        std::deque<NodePtr> ready;
        std::size_t busy = 0;
        std::size_t unloaded = 0;
        bool cancelled = false;
        bool sawLinkedRuns = false; ///< Some of it is on show under another root.
    };

    struct Node {
        std::shared_ptr<Root> root;
        std::string path;
        bool isLink = false;
        std::unique_ptr<FolderRuns> runs;
        std::uint64_t identity = 0;
        TextMap<int> watches; ///< By subfolder.
        std::set<std::string> hints;
        std::vector<Problem> problems;
        std::string pathProblem;
        std::size_t runCount = 0;
        std::optional<double> dueAt;
        double pollAt = 0;
        double changedAt = 0;
        double hintsFrom = 0; ///< Events before then wait, so that a busy file is read in batches.
        bool lookAtEverything = true;
        bool sendsEvents = false;
        bool queued = false;
        bool busy = false;
        bool loaded = false;
        bool retired = false;
    };

    using Lock = std::unique_lock<std::mutex>;

    void runScheduler();
    void takeEvents(const std::vector<platform::FileEvents::Event>& events, double now);
    void addWorkerIfStuck(double now);
    void addWorker();
    void runWorker();
    NodePtr takeReady();
    void refresh(const NodePtr& node, Lock& lock);
    bool admit(const NodePtr& node);
    bool claim(const NodePtr& node, std::uint64_t identity);
    void watch(const NodePtr& node, const std::string& folder, const std::string& subfolder);
    void plan(const NodePtr& node, const FolderUpdate& update, bool lookedAtEverything, double startedAt);
    void dispose(const NodePtr& node, Lock& lock);
    void addNode(const std::shared_ptr<Root>& root, const std::string& path, bool isLink);
    void schedule(const NodePtr& node, double when);
    void retire(const NodePtr& node);
    void markLoaded(Node& node);
    void tell(const FolderUpdate& update, bool statusChanged);

    const LibraryOptions m_options;
    const LibraryListener m_listener;
    platform::FileEvents m_events;
    std::shared_mutex m_listenerMutex;
    bool m_silenced = false;

    mutable std::mutex m_mutex;
    std::condition_variable m_workAvailable;
    mutable std::condition_variable m_settled;
    std::vector<std::shared_ptr<Root>> m_roots;
    std::set<std::pair<double, NodePtr>> m_due;
    std::unordered_map<std::uint64_t, NodePtr> m_nodeByIdentity;
    std::multimap<int, std::pair<NodePtr, std::string>> m_watchers;
    LoadProgress m_progress;
    std::size_t m_nextRoot = 0;
    std::size_t m_threads = 0;
    std::size_t m_idleWorkers = 0;
    double m_lastJobAt = 0;
    double m_wakeAt = 0;
    bool m_stopping = false;
};

} // namespace stepwatch
