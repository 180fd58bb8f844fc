#include "ui/models/run_feed.h"

#include "stepwatch/analysis/incidents.h"

namespace stepwatch::ui {

RunFeed::RunFeed(LibraryOptions options) : m_throttle(80, [this] { passOn(); })
{
    options.makeIncidentFinder = defaultIncidentFinder;
    LibraryListener listener{.runChanged = [this](const RunPtr& run) { post(run->id, run); },
                             .runRemoved = [this](const std::string& id) { post(id, nullptr); },
                             .statusChanged = [this] { post({}, nullptr); }};
    m_library = std::make_unique<Library>(std::move(options), std::move(listener));
    connect(&m_linkTimer, &QTimer::timeout, this, &RunFeed::lookAtLinks);
}

void RunFeed::open(const Location& root)
{
    if (m_locations.emplace(root.path(), root).second)
        m_roots.push_back(root.path());
    m_library->open(root);
    if (!root.storage().isLocal())
        m_linkTimer.start(250);
    emit statusChanged();
}

void RunFeed::close(const std::string& root)
{
    m_library->close(root);
    m_locations.erase(root);
    // A copy, since `root` may be one of them.
    std::erase(m_roots, std::string(root));
    post({}, nullptr);
}

void RunFeed::lookAtLinks()
{
    const std::map<std::string, LinkStatus> before = std::exchange(m_links, m_library->links());
    if (m_links.empty())
        m_linkTimer.stop();
    if (m_links != before)
        emit linksChanged();
}

Location RunFeed::locate(const std::string& path) const
{
    for (const auto& [root, location] : m_locations) {
        // The folder of a file that was opened by itself lies above its root.
        if ((path + "/").starts_with(root + "/") || path == folderOf(root))
            return location.at(path);
    }
    return Location::named(path);
}

bool RunFeed::hasDelivered()
{
    const bool isLoaded = !m_library->progress().loading();
    const std::lock_guard lock(m_mutex);
    return isLoaded && m_pending.empty();
}

void RunFeed::post(const std::string& id, RunPtr run)
{
    const std::lock_guard lock(m_mutex);
    // An empty window does not make its first run wait for a batch.
    if (run && !m_hasSeenRun) {
        m_hasSeenRun = true;
        QMetaObject::invokeMethod(this, &RunFeed::passOn, Qt::QueuedConnection);
    }
    if (id.empty())
        m_statusIsPending = true;
    else
        m_pending[id] = std::move(run);
    if (!m_wakeUpIsPosted)
        QMetaObject::invokeMethod(
            this, [this] { m_throttle.request(); }, Qt::QueuedConnection);
    m_wakeUpIsPosted = true;
}

void RunFeed::passOn()
{
    std::unique_lock lock(m_mutex);
    RunMoments moments = std::exchange(m_pending, {});
    const bool statusHasChanged = std::exchange(m_statusIsPending, false);
    m_wakeUpIsPosted = false;
    lock.unlock();
    for (auto& [id, run] : moments) {
        if (run && !m_locations.contains(run->root))
            run = nullptr;
    }
    if (!moments.empty())
        emit runsArrived(moments);
    if (statusHasChanged)
        emit statusChanged();
}

} // namespace stepwatch::ui
