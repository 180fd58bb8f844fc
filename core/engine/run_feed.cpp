#include "stepwatch/engine/run_feed.h"

#include "stepwatch/analysis/incidents.h"
#include "stepwatch/formats/console/line_patterns.h"

namespace stepwatch {

RunFeed::RunFeed(LibraryOptions options, std::function<void(bool)> wake) : m_wake(std::move(wake))
{
    options.makeIncidentFinder = defaultIncidentFinder;
    LibraryListener listener{.runChanged = [this](const RunPtr& run) { post(run->id, run); },
                             .runRemoved = [this](const std::string& id) { post(id, nullptr); },
                             .statusChanged = [this] { post({}, nullptr); }};
    m_library = std::make_unique<Library>(std::move(options), std::move(listener));
}

void RunFeed::open(const Location& root)
{
    if (m_locations.emplace(root.path(), root).second)
        m_roots.push_back(root.path());
    m_library->open(root);
}

void RunFeed::close(const std::string& root)
{
    m_library->close(root);
    m_locations.erase(root);
    // A copy, since `root` may be one of them.
    std::erase(m_roots, std::string(root));
    post({}, nullptr);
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

Result<void> RunFeed::setReading(ReadingRules rules)
{
    return LinePatterns::compile(rules.patterns).map([&](const PatternsPtr& compiled) {
        m_reading = std::move(rules);
        m_library->readWith(compiled, m_reading.choices);
    });
}

void RunFeed::reconnect() const
{
    for (const auto& [root, link] : links())
        locate(root).storage().reconnect();
}

bool RunFeed::hasDelivered()
{
    const bool isLoaded = !m_library->progress().loading();
    const std::lock_guard lock(m_mutex);
    return isLoaded && m_pending.snapshots.empty();
}

void RunFeed::post(const std::string& id, RunPtr run)
{
    const std::lock_guard lock(m_mutex);
    const bool isFirstRun = run && !m_hasSeenRun;
    const bool startsBatch = m_pending.snapshots.empty() && !m_pending.hasStatusChanged;
    m_hasSeenRun = m_hasSeenRun || isFirstRun;
    if (id.empty())
        m_pending.hasStatusChanged = true;
    else
        m_pending.snapshots[id] = std::move(run);
    if (isFirstRun || startsBatch)
        m_wake(isFirstRun);
}

RunFeed::Batch RunFeed::takeBatch()
{
    std::unique_lock lock(m_mutex);
    Batch batch = std::exchange(m_pending, {});
    lock.unlock();
    for (auto& [id, run] : batch.snapshots) {
        if (run && !m_locations.contains(run->root))
            run = nullptr;
    }
    return batch;
}

} // namespace stepwatch
