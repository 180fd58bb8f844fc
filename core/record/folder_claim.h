#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <cstdint>
#include <optional>

namespace stepwatch {

/// Keeps two live recorders from sharing a save folder.
///
/// On one machine a lock decides. A mount may not share its locks, or may keep those of a dead node, so across
/// machines the heartbeat in the status does.
class FolderClaim {
public:
    enum class Answer { Ours, Taken, Undecided };

    explicit FolderClaim(std::string folder) : m_folder(std::move(folder)) {}

    /// Ask again while it is undecided, which is for ten seconds at most. A folder that cannot be written is ours.
    Answer ask(double now);

    /// Locks again if the lock's file has gone. False if another recorder was quicker.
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
    std::optional<std::pair<std::int64_t, std::int64_t>> m_firstBeat; ///< The launch and the heartbeat.
};

/// The next unused `concurrent-<N>` in `folder`. Making it keeps others from choosing the same.
std::string claimSideFolder(const std::string& folder);

} // namespace stepwatch
