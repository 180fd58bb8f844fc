#include "stepwatch/runs/watch/library_engine.h"

#include "stepwatch/base/os/mapped_file.h"

namespace stepwatch {

Library::Engine::Engine(LibraryOptions options, LibraryListener listener)
    : m_options(std::move(options)), m_dispatcher(std::move(listener)),
      m_scheduler(m_mutex, *m_options.clock, m_events,
                  {.refresh = [this](const NodePtr& node, Lock& lock) { refreshOrGiveUp(node, lock); },
                   .woke =
                       [this](const FolderScheduler::Events& events, Lock& lock) {
                           takeEvents(events);
                           catchUpWithLinks();
                           replaceLostPoints();
                           disposeOfRetired(lock);
                       }})
{}

void Library::Engine::start()
{
    const Lock lock(m_mutex);
    m_scheduler.start(shared_from_this());
}

void Library::Engine::stop()
{
    m_dispatcher.silence();
    Lock lock(m_mutex);
    for (const auto& [path, root] : m_roots) {
        for (const auto& [folder, node] : std::exchange(root->nodes, {}))
            node->retired = true;
        if (root->remote)
            root->remote->cancelCalls();
    }
    m_scheduler.stop(lock);
}

void Library::Engine::open(const Location& location)
{
    const Lock lock(m_mutex);
    const std::string& path = location.path();
    if (!m_roots.contains(path))
        m_roots.emplace(path, std::make_shared<OpenRoot>(
                                  OpenRoot{location, location.storage().viewForReading(path, m_options.watch)}));
    const std::shared_ptr<OpenRoot>& root = m_roots.at(path);
    root->cancelled = false;
    root->storage().reconnect();
    for (const auto& [folder, node] : root->nodes) {
        node->report.failure = FolderReport::Failure::None;
        pollAgain(node);
    }
    if (!m_progress.loading())
        m_progress = {};
    addNode(root, path, false);
}

void Library::Engine::close(const std::string& path)
{
    const Lock lock(m_mutex);
    if (const auto root = m_roots.extract(path))
        retireRoot(*root.mapped());
}

void Library::Engine::retireRoot(OpenRoot& root)
{
    for (const auto& [folder, node] : std::exchange(root.nodes, {}))
        retire(node);
    if (root.remote)
        root.remote->cancelCalls();
}

void Library::Engine::setWatched(bool isWatched)
{
    const Lock lock(m_mutex);
    const bool wasWatched = std::exchange(m_isWatched, isWatched);
    if (wasWatched || !isWatched)
        return;
    for (const auto& [path, root] : m_roots) {
        for (const auto& [folder, node] : root->nodes) {
            if (root->remote && node->report.hasLiveRun)
                pollAgain(node);
        }
    }
}

std::map<std::string, LinkStatus> Library::Engine::links() const
{
    std::map<std::string, LinkStatus> links;
    const Lock lock(m_mutex);
    for (const auto& [path, root] : m_roots) {
        if (root->remote)
            links.emplace(path, root->remote->status());
    }
    return links;
}

void Library::Engine::catchUpWithLinks()
{
    for (const auto& [path, root] : m_roots) {
        // Reading on from the copies would miss an edit that was made to the middle of a log since they were fetched.
        if (m_options.watch && root->remote && root->remote->takeFirstConnection())
            readAfresh(root);
    }
}

/// Handles a truncated cache file. Each folder is polled, and checks whether the file is its own.
void Library::Engine::replaceLostPoints()
{
    const std::size_t lost = lostMappings();
    if (lost == m_lostMappings)
        return;
    m_lostMappings = lost;
    for (const auto& [path, root] : m_roots) {
        for (const auto& [folder, node] : root->nodes)
            pollAgain(node);
    }
}

void Library::Engine::readWith(std::shared_ptr<const LinePatterns> patterns, ReadingChoices choices)
{
    const Lock lock(m_mutex);
    m_patterns = std::move(patterns);
    m_choices = std::make_shared<const ReadingChoices>(std::move(choices));
    for (const auto& [path, root] : m_roots)
        readAfresh(root);
}

void Library::Engine::readAfresh(const std::shared_ptr<OpenRoot>& root)
{
    retireBelow(*root, root->location.path());
    root->cancelled = false;
    addNode(root, root->location.path(), false);
}

void Library::Engine::retireBelow(OpenRoot& root, const std::string& path)
{
    const std::string inside = path.ends_with('/') ? path : path + "/";
    for (const auto& [folder, node] : std::map(root.nodes.lower_bound(path), root.nodes.end())) {
        if (folder == path || folder.starts_with(inside))
            retire(node);
    }
}

void Library::Engine::cancelLoading()
{
    const Lock lock(m_mutex);
    for (const auto& [path, root] : m_roots) {
        root->cancelled = root->cancelled || root->unloaded > 0;
        for (const auto& [folder, node] : std::map(root->nodes)) {
            if (!node->report.loaded)
                retire(node);
        }
    }
}

LoadProgress Library::Engine::progress() const
{
    const Lock lock(m_mutex);
    return m_progress;
}

bool Library::Engine::waitUntilLoaded(double seconds) const
{
    Lock lock(m_mutex);
    return m_loaded.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return !m_progress.loading(); });
}

std::vector<Problem> Library::Engine::problems() const
{
    std::vector<Problem> all;
    const Lock lock(m_mutex);
    for (const auto& [rootPath, root] : m_roots) {
        const std::size_t before = all.size();
        bool hasRuns = false;
        for (const auto& [path, node] : root->nodes) {
            hasRuns = hasRuns || node->report.runCount > 0 || node->report.shownElsewhere;
            all.insert(all.end(), node->report.problems.begin(), node->report.problems.end());
            if (node->report.pathProblem)
                all.push_back(*node->report.pathProblem);
            if (node->report.failure == FolderReport::Failure::OutOfMemory)
                all.push_back({path, outOfMemory().message, Problem::Kind::OutOfMemory});
            else if (node->report.failure == FolderReport::Failure::Other)
                all.push_back({path, "reading it failed: " + std::string(node->report.failureText.data()),
                               Problem::Kind::Unloaded});
        }
        if (root->remote && root->remote->wasCutOff())
            all.push_back({rootPath, "the connection was lost while reading: " + root->remote->status().cause,
                           Problem::Kind::CutOff});
        if (root->cancelled)
            all.push_back({rootPath, "loading was cancelled; open it again to read the rest"});
        else if (!hasRuns && all.size() == before && root->unloaded == 0)
            all.push_back({rootPath, "no runs found: nothing here holds metrics in a format that Stepwatch reads",
                           Problem::Kind::NoRuns});
    }
    std::ranges::stable_sort(all, naturalLess, &Problem::path);
    return all;
}

void Library::Engine::addNode(const std::shared_ptr<OpenRoot>& root, const std::string& path, bool isLink)
{
    if (root->cancelled || root->nodes.contains(path))
        return;
    const auto node = std::make_shared<FolderNode>(root, path, isLink, FolderPacing(m_options.clock->steady()));
    try {
        root->nodes.emplace(path, node);
        m_scheduler.schedule(node, 0);
    } catch (const std::bad_alloc&) {
        // Remove the node, or loading would wait for it for ever.
        node->retired = true;
        root->nodes.erase(path);
        throw;
    }
    ++root->unloaded;
    ++m_progress.foldersFound;
}

void Library::Engine::pollAgain(const NodePtr& node)
{
    node->pacing.requestFullScan();
    m_scheduler.schedule(node, 0);
}

void Library::Engine::retire(const NodePtr& node)
{
    if (node->retired.exchange(true))
        return;
    node->root->nodes.erase(node->path);
    dropClaim(node);
    markLoaded(*node);
    m_scheduler.cancel(node);
    // Do not leave this to a worker, since those of a hung root may never return.
    m_retired.push_back(node);
    m_events.interrupt();
}

void Library::Engine::dropClaim(const NodePtr& node)
{
    if (const auto held = m_nodeByIdentity.find({node->root->identitySpace(), node->identity});
        held != m_nodeByIdentity.end() && held->second == node)
        m_nodeByIdentity.erase(held);
}

void Library::Engine::markLoaded(FolderNode& node)
{
    if (node.report.loaded)
        return;
    node.report.loaded = true;
    --node.root->unloaded;
    ++m_progress.foldersLoaded;
    if (!m_progress.loading())
        m_loaded.notify_all();
}

void Library::Engine::takeEvents(const FolderScheduler::Events& events)
{
    const double now = m_options.clock->steady();
    for (const auto& [watch, name] : events) {
        for (const auto& [node, subfolder] : m_watches.watchersOf(watch))
            m_scheduler.schedule(node, node->pacing.noteEvent(name.empty() ? name : joinPath(subfolder, name), now));
    }
}

void Library::Engine::disposeOfRetired(Lock& lock)
{
    if (m_retired.empty())
        return;
    std::vector<NodePtr> retired = std::exchange(m_retired, {});
    // A folder that was shown through the retired nodes may also be below another root.
    for (const auto& [path, root] : m_roots) {
        for (const auto& [folder, node] : root->nodes) {
            if (node->report.shownElsewhere)
                pollAgain(node);
        }
    }
    lock.unlock();
    m_dispatcher.withdraw(retired);
    m_dispatcher.announceStatus();
    for (const NodePtr& node : retired)
        m_watches.forget(node);
    retired.clear();
    lock.lock();
}

} // namespace stepwatch
