#pragma once

#include "stepwatch/runs/watch/folder_scheduler.h"
#include "stepwatch/runs/watch/folder_watches.h"
#include "stepwatch/runs/watch/listener_dispatcher.h"

namespace stepwatch {

/// Keeps the tree of folders below each root. The code with which a worker refreshes one is in library_refresh.cpp.
///
/// `m_mutex` is never held across a file operation or a call to the listener.
class Library::Engine : public std::enable_shared_from_this<Engine> {
public:
    Engine(LibraryOptions options, LibraryListener listener);

    void start();
    void stop();
    void open(const Location& location);
    void close(const std::string& path);
    void readWith(std::shared_ptr<const LinePatterns> patterns, ReadingChoices choices);
    void cancelLoading();
    void setWatched(bool isWatched);
    std::map<std::string, LinkStatus> links() const;
    LoadProgress progress() const;
    bool waitUntilLoaded(double seconds) const;
    std::vector<Problem> problems() const;

private:
    using Lock = FolderScheduler::Lock;

    void addNode(const std::shared_ptr<OpenRoot>& root, const std::string& path, bool isLink);
    void pollAgain(const NodePtr& node);
    void retireRoot(OpenRoot& root);
    void retire(const NodePtr& node);
    void dropClaim(const NodePtr& node);
    void markLoaded(FolderNode& node);
    void takeEvents(const FolderScheduler::Events& events);
    void catchUpWithLinks();
    void replaceLostPoints();
    void disposeOfRetired(Lock& lock);

    void refreshOrGiveUp(const NodePtr& node, Lock& lock);
    void refresh(const NodePtr& node, Lock& lock);
    void giveUp(const NodePtr& node, FolderReport::Failure failure, std::string_view cause, Lock& lock);
    void announceStatus(Lock& lock);
    bool admit(const NodePtr& node);
    bool claim(const NodePtr& node, std::uint64_t identity);
    void addSubfolders(FolderNode& node, std::vector<Subfolder> subfolders, const std::string& hydraFolder,
                       bool hinted);
    void readAfresh(const std::shared_ptr<OpenRoot>& root);
    void retireBelow(OpenRoot& root, const std::string& path);

    const LibraryOptions m_options;
    ListenerDispatcher m_dispatcher;
    platform::FileEvents m_events;
    FolderWatches m_watches{m_events};

    mutable std::mutex m_mutex;
    mutable std::condition_variable m_loaded;
    FolderScheduler m_scheduler;
    std::map<std::string, std::shared_ptr<OpenRoot>> m_roots;
    std::map<std::pair<const Storage*, std::uint64_t>, NodePtr> m_nodeByIdentity;
    std::vector<NodePtr> m_retired; ///< Nodes whose runs have yet to be withdrawn.
    std::shared_ptr<const LinePatterns> m_patterns = m_options.patterns;
    std::shared_ptr<const ReadingChoices> m_choices = std::make_shared<const ReadingChoices>(m_options.choices);
    LoadProgress m_progress;
    bool m_isWatched = true;
    PollRateLimiter m_pollLimiter;
    std::size_t m_lostMappings = 0;
};

} // namespace stepwatch
