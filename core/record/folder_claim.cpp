#include "stepwatch/record/folder_claim.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace stepwatch {
namespace {

/// A recorder outlives its trainer by the time that it takes to finish the files.
constexpr double closingSeconds = 1;
/// Three missed heartbeats.
constexpr double silenceSeconds = 7;
/// Longer than `silenceSeconds`, since the holder of the lock may itself be waiting for that long.
constexpr double lockedSilenceSeconds = 10;

constexpr std::size_t signatureBytes = 128;

std::string lockName()
{
    return std::string(fileNameOf(folder_layout::lockFile));
}

/// What the lock's file says of the recorder that had the folder last.
struct LastOwner {
    bool isOnThisMachine = false;
    bool mayBeAlive = true;

    static LastOwner read(const Descriptor& file)
    {
        std::string text(signatureBytes, '\0');
        text.resize(static_cast<std::size_t>(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), 0), 0)));
        const Json owner = parseJson(text).value_or(Json());
        const auto process = static_cast<pid_t>(integerMember(owner, "pid").value_or(0));
        const std::string machine = textMember(owner, "machine");
        return {!machine.empty() && machine == platform::machineIdentity(),
                process > 0 && (::kill(process, 0) == 0 || errno != ESRCH)};
    }
};

} // namespace

std::string FolderClaim::lockPath() const
{
    return joinPath(m_folder, folder_layout::lockFile);
}

FolderClaim::Lock FolderClaim::tryLock()
{
    if (!isFileAt(m_file.get(), lockPath())) {
        // If a link has the lock's name it is left alone, and the heartbeat decides.
        const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
        m_file = hidden ? hidden->openFile(lockName(), O_RDWR | O_CREAT) : Descriptor();
    }
    if (::flock(m_file.get(), LOCK_EX | LOCK_NB) == 0)
        return Lock::Held;
    return errno == EWOULDBLOCK ? Lock::Refused : Lock::Unavailable;
}

bool FolderClaim::removeLock() const
{
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    return hidden && ::unlinkat(hidden->get(), lockName().c_str(), 0) == 0;
}

void FolderClaim::sign() const
{
    const Json owner{{"version", 1}, {"machine", platform::machineIdentity()}, {"pid", ::getpid()}};
    // One write of one length: emptying the file first would leave it unsigned if this process were killed then.
    if (::lseek(m_file.get(), 0, SEEK_SET) == 0)
        writeFully(m_file.get(), fmt::format("{:{}}\n", owner.dump(), signatureBytes - 1));
}

/// The age of status.json by the file server's clock, which is read by touching the lock file.
double FolderClaim::ageOfStatus() const
{
    const Storage& disk = Storage::local();
    if (::futimens(m_file.get(), nullptr) != 0)
        return 0;
    const double written = disk.stat(joinPath(m_folder, folder_layout::statusFile)).value_or(FileInfo{}).modified;
    return std::max(0.0, disk.stat(lockPath()).value_or(FileInfo{}).modified - written);
}

FolderClaim::Answer FolderClaim::ask(double now)
{
    m_firstAskedAt = m_firstAskedAt.value_or(now);
    const double waited = now - *m_firstAskedAt;
    const Lock lock = tryLock();
    const LastOwner owner = LastOwner::read(m_file);
    if (lock == Lock::Refused && owner.isOnThisMachine && owner.mayBeAlive)
        return waited < closingSeconds ? Answer::Undecided : Answer::Taken;

    if (lock != Lock::Held || !owner.isOnThisMachine) {
        // Listing the folder makes a network mount forget which file it last found under the status's name.
        const bool isListed = Storage::local().listNames(std::string(folderOf(lockPath()))).has_value();
        const auto status = readRecorderStatus(Storage::local(), m_folder).value_or(std::nullopt);
        const bool isOpen = isListed && status && !status->ended;
        if (isOpen) {
            const std::pair beat(status->launch, status->heartbeat);
            m_firstBeat = m_firstBeat.value_or(beat);
            if (beat != m_firstBeat)
                return Answer::Taken;
        }
        if (lock == Lock::Refused ? waited < lockedSilenceSeconds
                                  : isOpen && std::max(waited, ageOfStatus()) < silenceSeconds)
            return Answer::Undecided;
    }
    // The lock is held for a dead node, or by a worker that a dead trainer left behind.
    if (lock == Lock::Refused && removeLock() && tryLock() == Lock::Refused)
        return Answer::Taken;
    sign();
    return Answer::Ours;
}

bool FolderClaim::isStillOurs()
{
    if (isFileAt(m_file.get(), lockPath()))
        return true;
    if (tryLock() == Lock::Refused) {
        release();
        return false;
    }
    sign();
    return true;
}

std::string claimSideFolder(const std::string& folder)
{
    const auto made = OpenFolder::make(folder).and_then(
        [](const OpenFolder& opened) { return opened.makeNumberedSubfolder("concurrent-", 2); });
    // Fall back to a unique name: a number that others may pick too would mix two runs once the folder can be written.
    return joinPath(folder, made.value_or("concurrent-" + uniqueWord()));
}

} // namespace stepwatch
