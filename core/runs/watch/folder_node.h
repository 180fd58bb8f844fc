#pragma once

#include "stepwatch/runs/watch/folder_pacing.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote_view.h"

#include <atomic>
#include <map>

namespace stepwatch {

struct FolderNode;
using NodePtr = std::shared_ptr<FolderNode>;

/// A location that was opened, with every folder found below it.
struct OpenRoot {
    const Location location;
    const std::shared_ptr<RemoteView> remote = {}; ///< Null for a root on this machine.
    std::map<std::string, NodePtr> nodes = {};
    std::size_t unloaded = 0;
    bool cancelled = false;

    const Storage& storage() const { return remote ? *remote : location.storage(); }

    /// The storage within which file identities can be compared. Null for remote roots, whose identities include the
    /// host.
    const Storage* identitySpace() const { return remote ? nullptr : &location.storage(); }
};

/// The status of one folder, apart from its runs.
struct FolderReport {
    /// After a failure, the folder is not read until its root is opened again. Recording a failure allocates no memory.
    enum class Failure { None, OutOfMemory, Other };

    std::vector<Problem> problems;
    std::optional<Problem> pathProblem;
    Failure failure = Failure::None;
    std::array<char, 160> failureText{};
    std::size_t runCount = 0;
    bool shownElsewhere = false; ///< Another node leads to the same real folder.
    bool hasLiveRun = false;
    bool loaded = false;
};

/// The state of one folder in a Library. The library's mutex guards everything but `runs`, which belongs to the worker
/// that is refreshing the folder.
struct FolderNode {
    const std::shared_ptr<OpenRoot> root;
    const std::string path;
    const bool isLink = false;
    FolderPacing pacing;
    FolderReport report = {};
    std::unique_ptr<FolderRuns> runs = {};
    std::string hydraFolder = {}; ///< See FolderSettings.
    std::uint64_t identity = 0;   ///< The identity of the real folder that this node has claimed.
    std::size_t turns = 0;        ///< How many refreshes have ended with more left to read.
    std::atomic<bool> retired = false;
};

} // namespace stepwatch
