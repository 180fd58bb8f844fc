#include "stepwatch/runs/watch/listener_dispatcher.h"

#include <unordered_set>

namespace stepwatch {

void ListenerDispatcher::announce(const FolderNode& node, const FolderUpdate& update)
{
    const std::lock_guard lock(m_mutex);
    if (node.retired)
        return;
    const auto removeFrom = [&](auto& runs, const std::string& id) {
        if (const auto known = runs.find(id); known != runs.end() && known->second.owner == &node) {
            remove(id, known->second);
            runs.erase(known);
        }
    };
    for (const std::string& id : update.removed) {
        removeFrom(m_inFolders, id);
        removeFrom(m_openedFiles, id);
    }
    for (const RunPtr& run : update.changed) {
        if (run->root == run->path && run->path != run->folder) {
            OfOpenedFile& announced = m_openedFiles[run->id];
            announced = {&node, run, announced.isShown};
            reconsider(announced, true);
        } else {
            announceInFolder(node, run);
        }
    }
    reconsiderOpenedFiles();
}

void ListenerDispatcher::announceInFolder(const FolderNode& node, const RunPtr& run)
{
    InFolder& announced = m_inFolders[run->id];
    if (announced.sources != run->sources) {
        countSources(announced.sources, -1);
        countSources(run->sources, 1);
    }
    announced = {&node, run->sources};
    if (m_listener.runChanged)
        m_listener.runChanged(run);
}

void ListenerDispatcher::remove(const std::string& id, const InFolder& announced)
{
    countSources(announced.sources, -1);
    if (m_listener.runRemoved)
        m_listener.runRemoved(id);
}

void ListenerDispatcher::remove(const std::string& id, const OfOpenedFile& announced)
{
    if (announced.isShown && !m_inFolders.contains(id) && m_listener.runRemoved)
        m_listener.runRemoved(id);
}

void ListenerDispatcher::countSources(const SourcesPtr& sources, int change)
{
    if (!sources)
        return;
    m_sourcesChanged = true;
    for (const SourceFile& source : *sources) {
        if ((m_runsBySource[source.path] += change) == 0)
            m_runsBySource.erase(source.path);
    }
}

void ListenerDispatcher::reconsider(OfOpenedFile& announced, bool hasChanged)
{
    const bool shows = !m_runsBySource.contains(announced.run->sources->front().path);
    if (!shows)
        remove(announced.run->id, announced);
    else if ((hasChanged || !announced.isShown) && m_listener.runChanged)
        m_listener.runChanged(announced.run);
    announced.isShown = shows;
}

void ListenerDispatcher::reconsiderOpenedFiles()
{
    if (!m_sourcesChanged)
        return;
    m_sourcesChanged = false;
    for (auto& [id, announced] : m_openedFiles)
        reconsider(announced, false);
}

void ListenerDispatcher::withdraw(std::span<const NodePtr> nodes)
{
    std::unordered_set<const FolderNode*> leaving;
    for (const NodePtr& node : nodes)
        leaving.insert(node.get());
    const auto leaves = [&](const auto& item) {
        if (!leaving.contains(item.second.owner))
            return false;
        remove(item.first, item.second);
        return true;
    };
    const std::lock_guard lock(m_mutex);
    std::erase_if(m_inFolders, leaves);
    std::erase_if(m_openedFiles, leaves);
    reconsiderOpenedFiles();
}

void ListenerDispatcher::announceStatus()
{
    const std::lock_guard lock(m_mutex);
    if (m_listener.statusChanged)
        m_listener.statusChanged();
}

void ListenerDispatcher::silence()
{
    const std::lock_guard lock(m_mutex);
    m_listener = {};
}

} // namespace stepwatch
