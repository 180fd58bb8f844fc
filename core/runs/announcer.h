#pragma once

#include "stepwatch/runs/folder_node.h"
#include "stepwatch/runs/library.h"

#include <mutex>

namespace stepwatch {

/// Calls a library's listener, one call at a time. Thread-safe; never called with the library's mutex held.
///
/// A run belongs to the node that announced it last, so when a folder is closed and opened again at once, the old
/// node's farewell cannot remove the new one's run.
class Announcer {
public:
    explicit Announcer(LibraryListener listener) : m_listener(std::move(listener)) {}

    /// Does nothing for a retired node.
    void announce(const FolderNode& node, const FolderUpdate& update);

    /// Removes the runs of retired nodes.
    void withdraw(std::span<const NodePtr> nodes);

    void announceStatus();

    /// No call is made once this has returned.
    void silence();

private:
    std::mutex m_mutex;
    LibraryListener m_listener;
    TextMap<const FolderNode*> m_owners; ///< By run id.
};

} // namespace stepwatch
