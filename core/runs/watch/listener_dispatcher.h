#pragma once

#include "stepwatch/runs/library.h"
#include "stepwatch/runs/watch/folder_node.h"

#include <mutex>

namespace stepwatch {

/// Calls a library's listener, one call at a time. Thread-safe; never called with the library's mutex held.
///
/// A run belongs to the node that announced it last. So if a folder is closed and reopened at once, withdrawing the old
/// node cannot remove the new node's run. The run of a file that was opened by itself is hidden while a folder's run
/// has that file among its sources.
class ListenerDispatcher {
public:
    explicit ListenerDispatcher(LibraryListener listener) : m_listener(std::move(listener)) {}

    /// Tells the listener of a folder's changed and removed runs. Does nothing for a retired node.
    void announce(const FolderNode& node, const FolderUpdate& update);

    /// Removes the runs of retired nodes.
    void withdraw(std::span<const NodePtr> nodes);

    void announceStatus();

    /// Detaches the listener. No call is made to it once this has returned.
    void silence();

private:
    using SourcesPtr = std::shared_ptr<const std::vector<SourceFile>>;

    struct InFolder {
        const FolderNode* owner = nullptr;
        SourcesPtr sources;
    };

    struct OfOpenedFile {
        const FolderNode* owner = nullptr;
        RunPtr run;
        bool isShown = false;
    };

    void announceInFolder(const FolderNode& node, const RunPtr& run);
    void remove(const std::string& id, const InFolder& announced);
    void remove(const std::string& id, const OfOpenedFile& announced);
    void countSources(const SourcesPtr& sources, int change);
    void reconsider(OfOpenedFile& announced, bool hasChanged);
    void reconsiderOpenedFiles();

    std::mutex m_mutex;
    LibraryListener m_listener;
    TextMap<InFolder> m_inFolders;       ///< The runs in folders, by id.
    TextMap<OfOpenedFile> m_openedFiles; ///< By id; a folder's run may have the same id.
    TextMap<int> m_runsBySource;         ///< For each source file, how many runs in folders use it.
    bool m_sourcesChanged = false;
};

} // namespace stepwatch
