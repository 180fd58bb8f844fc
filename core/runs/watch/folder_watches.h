#pragma once

#include "stepwatch/base/os/platform.h"
#include "stepwatch/runs/watch/folder_node.h"

#include <mutex>

namespace stepwatch {

/// Maps the system's file watches to folders. Several folders may share a watch, as after a rename. Thread-safe.
class FolderWatches {
public:
    struct Watcher {
        NodePtr node;
        std::string subfolder;
    };

    explicit FolderWatches(platform::FileEvents& events) : m_events(events) {}

    /// Replaces the node's earlier watch on `subfolder`, which may have been deleted and made anew. May block.
    void watch(const NodePtr& node, const std::string& folder, const std::string& subfolder);
    void forget(const NodePtr& node);

    /// The folders that a watch reports on. For the watch -1, which means that events were lost, all folders.
    std::vector<Watcher> watchersOf(int watch) const;

private:
    void drop(int watch, const NodePtr& node, const std::string& subfolder);

    platform::FileEvents& m_events;
    mutable std::mutex m_mutex;
    std::multimap<int, Watcher> m_watchers;
    std::unordered_map<NodePtr, TextMap<int>> m_watchesByNode;
    std::uint64_t m_removals = 0;
};

} // namespace stepwatch
