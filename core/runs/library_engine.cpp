#include "stepwatch/runs/library_engine.h"

#include "stepwatch/base/parallel.h"
#include "stepwatch/runs/poll_schedule.h"

namespace stepwatch {

Library::Engine::Engine(LibraryOptions options, LibraryListener listener)
    : m_options(std::move(options)), m_listener(std::move(listener))
{}

void Library::Engine::start()
{
    const Lock lock(m_mutex);
    for (std::size_t i = 0; i < workerCount(); ++i)
        addWorker();
    ++m_threads;
    std::thread([self = shared_from_this()] { self->runScheduler(); }).detach();
}

void Library::Engine::stop()
{
    {
        const std::unique_lock silence(m_listenerMutex);
        m_silenced = true;
    }
    Lock lock(m_mutex);
    m_stopping = true;
    m_workAvailable.notify_all();
    m_events.interrupt();
    // A worker on a hung mount is left behind, and keeps what it needs alive.
    m_settled.wait_for(lock, std::chrono::seconds(2), [&] { return m_threads == 0; });
    for (const auto& root : m_roots) {
        root->nodes.clear();
        root->ready.clear();
    }
}

void Library::Engine::open(const std::string& path)
{
    const Lock lock(m_mutex);
    const auto known = std::ranges::find_if(m_roots, [&](const auto& root) { return root->path == path; });
    const auto root = known != m_roots.end() ? *known : m_roots.emplace_back(std::make_shared<Root>(Root{path}));
    root->cancelled = false;
    for (const auto& [folder, node] : root->nodes) {
        node->lookAtEverything = true;
        schedule(node, 0);
    }
    if (!m_progress.loading())
        m_progress = {};
    addNode(root, path, false);
}

void Library::Engine::close(const std::string& path)
{
    const Lock lock(m_mutex);
    for (const auto& root : m_roots) {
        if (root->path == path) {
            root->path.clear();
            for (const auto& [folder, node] : std::map(root->nodes))
                retire(node);
        }
    }
}

void Library::Engine::cancelLoading()
{
    const Lock lock(m_mutex);
    for (const auto& root : m_roots) {
        root->cancelled = root->cancelled || root->unloaded > 0;
        for (const auto& [folder, node] : std::map(root->nodes)) {
            if (!node->loaded)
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
    return m_settled.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return !m_progress.loading(); });
}

std::vector<Problem> Library::Engine::problems() const
{
    std::vector<Problem> all;
    const Lock lock(m_mutex);
    for (const auto& root : m_roots) {
        const std::size_t before = all.size();
        std::size_t runs = 0;
        for (const auto& [path, node] : root->nodes) {
            runs += node->runCount;
            all.insert(all.end(), node->problems.begin(), node->problems.end());
            if (!node->pathProblem.empty())
                all.push_back({path, node->pathProblem});
        }
        if (root->cancelled && !root->path.empty())
            all.push_back({root->path, "loading was cancelled; open it again to read the rest"});
        else if (runs == 0 && all.size() == before && root->unloaded == 0 && !root->sawLinkedRuns &&
                 !root->path.empty())
            all.push_back({root->path, "no runs found: nothing here holds metrics in a format that Stepwatch reads"});
    }
    std::ranges::stable_sort(all, naturalLess, &Problem::path);
    return all;
}

void Library::Engine::addNode(const std::shared_ptr<Root>& root, const std::string& path, bool isLink)
{
    if (root->cancelled || root->path.empty() || root->nodes.contains(path))
        return;
    const auto node = std::make_shared<Node>(
        Node{.root = root, .path = path, .isLink = isLink, .changedAt = m_options.clock->steady()});
    root->nodes.emplace(path, node);
    ++root->unloaded;
    ++m_progress.foldersFound;
    schedule(node, 0);
}

void Library::Engine::schedule(const NodePtr& node, double when)
{
    // A busy node is planned afresh when its worker is done.
    if (node->busy || node->queued || (node->dueAt && *node->dueAt <= when))
        return;
    if (node->dueAt)
        m_due.erase({*std::exchange(node->dueAt, std::nullopt), node});
    if (when <= m_options.clock->steady()) {
        node->queued = true;
        node->root->ready.push_back(node);
        m_workAvailable.notify_one();
        when = m_idleWorkers == 0 ? m_options.clock->steady() + 1 : infinity;
    } else {
        node->dueAt = when;
        m_due.emplace(when, node);
    }
    if (when < m_wakeAt) {
        m_wakeAt = when;
        m_events.interrupt();
    }
}

void Library::Engine::retire(const NodePtr& node)
{
    node->retired = true;
    node->root->nodes.erase(node->path);
    if (const auto held = m_nodeByIdentity.find(node->identity); held != m_nodeByIdentity.end() && held->second == node)
        m_nodeByIdentity.erase(held);
    markLoaded(*node);
    schedule(node, 0);
}

void Library::Engine::markLoaded(Node& node)
{
    if (std::exchange(node.loaded, true))
        return;
    --node.root->unloaded;
    ++m_progress.foldersLoaded;
    if (!m_progress.loading())
        m_settled.notify_all();
}

void Library::Engine::runScheduler()
{
    Lock lock(m_mutex);
    while (!m_stopping) {
        const double now = m_options.clock->steady();
        while (!m_due.empty() && m_due.begin()->first <= now) {
            const NodePtr node = m_due.begin()->second;
            m_due.erase(m_due.begin());
            node->dueAt.reset();
            schedule(node, 0);
        }
        addWorkerIfStuck(now);
        m_wakeAt = std::min(now + 1, m_due.empty() ? infinity : m_due.begin()->first);
        const double wait = m_wakeAt - now;
        lock.unlock();
        const auto events = m_events.wait(wait);
        lock.lock();
        takeEvents(events, m_options.clock->steady());
    }
    --m_threads;
    m_settled.notify_all();
}

void Library::Engine::takeEvents(const std::vector<platform::FileEvents::Event>& events, double now)
{
    for (const auto& [watch, name] : events) {
        const auto [first, last] =
            watch < 0 ? std::pair(m_watchers.begin(), m_watchers.end()) : m_watchers.equal_range(watch);
        for (auto watcher = first; watcher != last; ++watcher) {
            const auto& [node, subfolder] = watcher->second;
            node->sendsEvents = true;
            node->lookAtEverything = node->lookAtEverything || name.empty();
            if (!name.empty())
                node->hints.insert(joinPath(subfolder, name));
            // A moment's delay gathers the rest of the write.
            schedule(node, std::max(now + 0.002, node->hintsFrom));
        }
    }
}

void Library::Engine::addWorkerIfStuck(double now)
{
    const auto starved = [](const auto& root) { return !root->ready.empty() && root->busy < workerCount(); };
    if (m_idleWorkers == 0 && now - m_lastJobAt >= 0.5 && std::ranges::any_of(m_roots, starved))
        addWorker();
}

void Library::Engine::addWorker()
{
    ++m_threads;
    m_lastJobAt = m_options.clock->steady();
    std::thread([self = shared_from_this()] { self->runWorker(); }).detach();
}

Library::Engine::NodePtr Library::Engine::takeReady()
{
    for (std::size_t i = 0; i < m_roots.size(); ++i) {
        Root& root = *m_roots[m_nextRoot++ % m_roots.size()];
        if (root.ready.empty() || root.busy >= workerCount())
            continue;
        NodePtr node = std::move(root.ready.front());
        root.ready.pop_front();
        return node;
    }
    return nullptr;
}

void Library::Engine::runWorker()
{
    Lock lock(m_mutex);
    while (!m_stopping) {
        const NodePtr node = takeReady();
        if (!node) {
            ++m_idleWorkers;
            m_workAvailable.wait(lock);
            --m_idleWorkers;
            continue;
        }
        m_lastJobAt = m_options.clock->steady();
        node->queued = false;
        node->busy = true;
        ++node->root->busy;
        if (!node->retired)
            refresh(node, lock);
        if (node->retired)
            dispose(node, lock);
        --node->root->busy;
        std::erase_if(m_roots,
                      [](const auto& root) { return root->path.empty() && root->busy == 0 && root->ready.empty(); });
    }
    --m_threads;
    m_settled.notify_all();
}

bool Library::Engine::claim(const NodePtr& node, std::uint64_t identity)
{
    Lock lock(m_mutex);
    const NodePtr holder = m_nodeByIdentity.try_emplace(identity, node).first->second;
    if (holder != node) {
        lock.unlock();
        const bool moved = m_options.storage->stat(holder->path).value_or(FileInfo{}).identity != identity;
        lock.lock();
        node->root->sawLinkedRuns = node->root->sawLinkedRuns || !moved;
        if (!moved)
            return false;
        if (!holder->retired)
            retire(holder);
        m_nodeByIdentity[identity] = node;
    }
    if (const auto old = m_nodeByIdentity.find(node->identity);
        node->identity != identity && old != m_nodeByIdentity.end() && old->second == node) {
        // Another folder has taken this one's place, and needs watches of its own.
        m_nodeByIdentity.erase(old);
        node->watches.clear();
    }
    node->identity = identity;
    return true;
}

/// Decides whether the node is to be read: it must exist, and be the only way to its folder.
bool Library::Engine::admit(const NodePtr& node)
{
    const Storage& storage = *m_options.storage;
    const auto info = storage.stat(node->path);
    Lock lock(m_mutex);
    const std::string root = node->root->path;
    const bool isRoot = node->path == root;
    const FileKind kind = info.value_or(FileInfo{}).kind;
    const bool usable = kind == FileKind::Folder || (isRoot && kind == FileKind::File);
    node->pathProblem = !info                                     ? "cannot read: " + info.error().message
                        : usable || !isRoot || node->runCount > 0 ? ""
                        : kind == FileKind::Missing               ? "no such file or folder"
                                                                  : "neither a folder nor a plain file";
    if (!usable && info && !isRoot && node->runCount == 0 && !node->retired)
        retire(node);
    lock.unlock();
    if (!usable || root.empty())
        return node->runs != nullptr;
    // A link into the same tree would race the real folder for its name.
    if (node->isLink && (storage.resolve(node->path) + "/").starts_with(storage.resolve(root) + "/"))
        return false;
    if (kind == FileKind::Folder && !claim(node, info->identity))
        return false;
    if (!node->runs) {
        const bool isFile = kind == FileKind::File;
        FolderSettings settings{root, std::string(isFile ? folderOf(node->path) : node->path),
                                std::string(isFile ? fileNameOf(node->path) : ""), m_options.preferredFormat,
                                !m_options.watch};
        const auto onFolder = [this, weak = std::weak_ptr(node), folder = settings.folder](
                                  const std::string& subfolder) { watch(weak.lock(), folder, subfolder); };
        node->runs = std::make_unique<FolderRuns>(storage, *m_options.clock, std::move(settings), onFolder);
    }
    return true;
}

void Library::Engine::watch(const NodePtr& node, const std::string& folder, const std::string& subfolder)
{
    if (!m_options.watch || !m_options.fileEvents)
        return;
    // Asked again at each full look, since a subfolder may have been deleted and made anew.
    const int watch = m_events.watch(joinPath(folder, subfolder));
    const Lock lock(m_mutex);
    if (const auto [known, isNew] = node->watches.try_emplace(subfolder, watch);
        watch >= 0 && (isNew || std::exchange(known->second, watch) != watch))
        m_watchers.emplace(watch, std::pair(node, subfolder));
}

void Library::Engine::refresh(const NodePtr& node, Lock& lock)
{
    const double startedAt = m_options.clock->steady();
    const bool everything = std::exchange(node->lookAtEverything, false) || (node->loaded && startedAt >= node->pollAt);
    const std::set<std::string> hints = std::exchange(node->hints, {});
    const std::string pathProblem = node->pathProblem;
    lock.unlock();
    FolderUpdate update;
    if (everything ? admit(node) : node->runs != nullptr)
        update = node->runs->refresh(everything, hints);
    tell(update, false);
    lock.lock();

    std::ranges::sort(update.subfolders, naturalLess, &Subfolder::name);
    for (const Subfolder& subfolder : node->retired ? std::span<Subfolder>() : std::span(update.subfolders)) {
        const std::string path = joinPath(node->path, subfolder.name);
        node->changedAt = node->root->nodes.contains(path) ? node->changedAt : startedAt;
        addNode(node->root, path, subfolder.isLink);
    }
    const std::size_t runCount = node->runs ? node->runs->runIds().size() : 0;
    const bool news =
        update.problems || pathProblem != node->pathProblem || node->runCount != runCount || !node->loaded;
    node->runCount = runCount;
    if (update.problems)
        node->problems = *update.problems;
    if (!update.report.more)
        markLoaded(*node);
    if (news) {
        lock.unlock();
        tell({}, true);
        lock.lock();
    }
    if (!node->retired)
        plan(node, update, everything, startedAt);
}

void Library::Engine::plan(const NodePtr& node, const FolderUpdate& update, bool lookedAtEverything, double startedAt)
{
    const double now = m_options.clock->steady();
    node->busy = false;
    node->hintsFrom = now + std::max(0.015, std::min(now - startedAt, 0.2));
    if (update.report.more)
        return schedule(node, 0);
    if (!m_options.watch)
        return;
    PollFacts facts{.sendsEvents = node->sendsEvents, .quietFor = now - node->changedAt};
    if (node->runs) {
        facts.live = node->runs->hasLiveRun();
        facts.files = node->runs->fileCount();
        // A heartbeat may move although the file looks old, so even a quiet run gets a second look soon.
        facts.quietFor =
            node->runCount > 0 ? std::min(node->runs->quietFor(), 30 * (facts.quietFor + 1)) : facts.quietFor;
    }
    if (lookedAtEverything || node->pollAt == 0) {
        facts.lookCost = update.changed.empty() ? now - startedAt : 0;
        node->pollAt = now + pollInterval(facts);
    } else if (facts.live) {
        node->pollAt = std::min(node->pollAt, now + pollInterval(facts));
    }
    const bool hinted = !node->hints.empty() || node->lookAtEverything;
    // Between polls a live run is still judged, and a half-written file tried again, which costs next to nothing.
    const double idle = update.report.unfinished ? 0.25 : facts.live ? 5 : infinity;
    schedule(node, std::min(hinted ? node->hintsFrom : now + idle, node->pollAt));
}

void Library::Engine::dispose(const NodePtr& node, Lock& lock)
{
    std::erase_if(m_watchers, [&](const auto& watcher) { return watcher.second.first == node; });
    for (const auto& [subfolder, watch] : node->watches) {
        if (!m_watchers.contains(watch))
            m_events.unwatch(watch);
    }
    std::erase_if(m_nodeByIdentity, [&](const auto& held) { return held.second == node; });
    lock.unlock();
    FolderUpdate update;
    if (const auto runs = std::move(node->runs))
        update.removed = runs->runIds();
    tell(update, true);
    lock.lock();
}

void Library::Engine::tell(const FolderUpdate& update, bool statusChanged)
{
    const std::shared_lock guard(m_listenerMutex);
    if (m_silenced)
        return;
    for (const std::string& id : update.removed)
        m_listener.runRemoved(id);
    for (const RunPtr& run : update.changed)
        m_listener.runChanged(run);
    if (statusChanged && m_listener.statusChanged)
        m_listener.statusChanged();
}

} // namespace stepwatch
