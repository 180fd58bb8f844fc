#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <cstdint>
#include <optional>

namespace stepwatch {

/// Keeps two live recorders from sharing a save folder.
///
/// On one machine, a file lock decides. Across machines the heartbeat in status.json decides, since a mount may not
/// share its locks, or may keep those of a dead node.
class FolderClaim {
public:
    enum class Answer { Ours, Taken, Undecided };

    explicit FolderClaim(std::string folder) : m_folder(std::move(folder)) {}

    /// Tries to claim the folder. Call again while the answer is Undecided, which lasts ten seconds at most. A folder
    /// that cannot be written counts as Ours.
    Answer ask(double now);

    /// Takes the lock again if the lock file was removed. Returns false if another recorder took it first.
    bool isStillOurs();

    void release() { m_file.close(); }

private:
    enum class Lock { Held, Refused, Unavailable };

    Lock tryLock();
    bool removeLock() const;
    void sign() const;
    double ageOfStatus() const;
    std::string lockPath() const;

    std::string m_folder;
    Descriptor m_file;
    std::optional<double> m_firstAskedAt;
    /// The launch and the heartbeat number that were first seen in status.json.
    std::optional<std::pair<std::int64_t, std::int64_t>> m_firstBeat;
};

/// Creates and returns the next unused `concurrent-<N>` in `folder`. Creating it keeps other recorders from choosing
/// it.
std::string claimSideFolder(const std::string& folder);

} // namespace stepwatch
