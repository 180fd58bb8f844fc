#include "stepwatch/runs/announcer.h"

#include <unordered_set>

namespace stepwatch {

void Announcer::announce(const FolderNode& node, const FolderUpdate& update)
{
    const std::lock_guard lock(m_mutex);
    if (node.retired)
        return;
    for (const std::string& id : update.removed) {
        if (m_owners.erase(id) > 0 && m_listener.runRemoved)
            m_listener.runRemoved(id);
    }
    for (const RunPtr& run : update.changed) {
        m_owners[run->id] = &node;
        if (m_listener.runChanged)
            m_listener.runChanged(run);
    }
}

void Announcer::withdraw(std::span<const NodePtr> nodes)
{
    std::unordered_set<const FolderNode*> leaving;
    for (const NodePtr& node : nodes)
        leaving.insert(node.get());
    const std::lock_guard lock(m_mutex);
    for (auto run = m_owners.begin(); run != m_owners.end();) {
        const bool leaves = leaving.contains(run->second);
        if (leaves && m_listener.runRemoved)
            m_listener.runRemoved(run->first);
        run = leaves ? m_owners.erase(run) : std::next(run);
    }
}

void Announcer::announceStatus()
{
    const std::lock_guard lock(m_mutex);
    if (m_listener.statusChanged)
        m_listener.statusChanged();
}

void Announcer::silence()
{
    const std::lock_guard lock(m_mutex);
    m_listener = {};
}

} // namespace stepwatch
