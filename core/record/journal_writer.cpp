#include "stepwatch/record/journal_writer.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/journal_salvage.h"
#include "stepwatch/storage/storage.h"

#include <algorithm>
#include <tuple>

#include <fcntl.h>

namespace stepwatch {
namespace {

constexpr std::size_t mostHeldBack = 32 * limits::mebibyte;
constexpr std::size_t mostUnsynced = 16 * limits::mebibyte;
constexpr double syncSeconds = 3;
constexpr int journalFlags = O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC;

int syncError(int file)
{
    const bool worked = ::fsync(file) == 0;
    // Some mounts have no way to sync.
    return worked || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
}

/// Rewrites bytes after a failed sync: the system has dropped them, and would report the next sync as a success.
void writeAgain(int file, std::uint64_t offset, std::string_view bytes)
{
    const int flags = ::fcntl(file, F_GETFL);
    if (::fcntl(file, F_SETFL, flags & ~O_APPEND) == 0 && ::lseek(file, static_cast<off_t>(offset), SEEK_SET) >= 0)
        writeFully(file, bytes);
    ::fcntl(file, F_SETFL, flags);
}

std::size_t lengthOfWholeLines(std::string_view text)
{
    return text.rfind('\n') + 1;
}

} // namespace

std::string JournalWriter::pathOf(std::int64_t number) const
{
    return joinPath(m_folder, m_isGuest ? folder_layout::guestJournalFile(number) : folder_layout::journalFile(number));
}

bool JournalWriter::append(std::string_view line, bool essential)
{
    if (!essential && m_waiting.size() + (m_syncFailed ? m_unsynced.size() : 0) > mostHeldBack)
        return false;
    // Running out of memory must not leave half a line.
    m_waiting.reserve(m_waiting.size() + line.size() + 1);
    m_waiting.append(line).append("\n");
    if (m_header.empty())
        m_header = m_waiting;
    return true;
}

Result<void> JournalWriter::claimFile()
{
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    if (!hidden)
        return failure(hidden.error());
    std::int64_t launch = 0;
    const auto numberOf = m_isGuest ? folder_layout::guestOf : folder_layout::launchOf;
    for (const FolderEntry& entry : Storage::local().listNames(hidden->path()).value_or(std::vector<FolderEntry>()))
        launch = std::max(launch, std::min<std::int64_t>(numberOf(entry.name).value_or(0), 1'000'000'000));
    while (!m_file) {
        const std::string name = pathOf(++launch);
        m_file = Descriptor(::openat(hidden->get(), std::string(fileNameOf(name)).c_str(), journalFlags, 0666));
        if (!m_file && errno != EEXIST)
            return failure(name + ": cannot write: " + systemErrorText());
    }
    m_launch = launch;
    return {};
}

Result<void> JournalWriter::flush()
{
    if (auto claimed = m_file ? Result<void>() : claimFile(); !claimed || m_waiting.empty())
        return claimed;
    m_unsynced.reserve(m_unsynced.size() + m_waiting.size());
    // After a short write the rest of the line is still first in the queue, so the file never holds a torn line.
    const std::size_t written = writeFully(m_file.get(), m_waiting);
    const int error = errno;
    m_unsynced.append(m_waiting, 0, written);
    m_waiting.erase(0, written);
    if (!m_waiting.empty())
        return failure(path() + ": cannot write: " + std::generic_category().message(error));
    platform::startWriteback(m_file.get());
    return {};
}

Result<void> JournalWriter::keepSynced(double now)
{
    const bool holdsTooMuch = m_unsynced.size() > mostUnsynced && !m_syncFailed;
    if (m_sync.valid()) {
        const bool isRunning = m_sync.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
        return isRunning && !holdsTooMuch ? Result<void>() : finishSync();
    }
    if (m_unsynced.empty() || (now < m_nextSync && !holdsTooMuch))
        return {};
    m_nextSync = now + syncSeconds;
    m_bytesInSync = lengthOfWholeLines(m_unsynced);
    m_sync = std::async(std::launch::async | std::launch::deferred, syncError, m_file.get());
    return {};
}

Result<void> JournalWriter::finishSync()
{
    if (!m_sync.valid())
        return {};
    const int error = m_sync.get();
    m_syncFailed = error != 0;
    if (m_syncFailed) {
        writeAgain(m_file.get(), m_syncedBytes, m_unsynced);
        return failure(path() + ": cannot sync: " + std::generic_category().message(error));
    }
    m_syncedBytes += m_bytesInSync;
    m_syncedLines += std::ranges::count(std::string_view(m_unsynced).substr(0, m_bytesInSync), '\n');
    m_unsynced.erase(0, m_bytesInSync);
    return {};
}

JournalWriter::Place JournalWriter::checkPlace()
{
    if (!m_file)
        return Place::Intact;
    if (!isFileAt(m_file.get(), path()))
        return mayBeCopyOfJournal(path(), m_header) ? Place::Lost : Place::Foreign;
    const off_t size = ::lseek(m_file.get(), 0, SEEK_END);
    const bool isShort = !m_syncFailed && size >= 0 && std::cmp_less(size, m_syncedBytes + m_unsynced.size());
    // A process that overwrites the file in place has until the next poll to finish.
    const bool wasShort = std::exchange(m_lookedShort, isShort);
    return wasShort && isShort ? Place::Lost : Place::Intact;
}

Result<std::int64_t> JournalWriter::restoreIn(const std::string& folder)
{
    if (!m_file) {
        m_folder = folder;
        return 0;
    }
    // The pending sync concerns the old file, and the lines that it covers are written again.
    m_sync = {};
    const std::string oldPath = path();
    if (m_folder != folder) {
        m_folder = folder;
        m_launch = 1;
    }
    const std::string newPath = path();
    const Result<OpenFolder> hidden = OpenFolder::make(m_folder, folder_layout::hiddenFolder);
    if (!hidden)
        return failure(hidden.error());
    const std::string name(fileNameOf(newPath));
    const std::string temporaryName = temporaryPathBeside(name);

    struct stat old {};

    const mode_t mode = ::fstat(m_file.get(), &old) == 0 ? old.st_mode & 0666 : 0666;
    Descriptor file(::openat(hidden->get(), temporaryName.c_str(), journalFlags, mode));
    const JournalRemains remains{m_file.get(), oldPath, m_header, m_syncedBytes, m_unsynced};
    const auto saved = file ? salvageJournal(remains, file.get()) : std::nullopt;
    if (!saved || ::renameat(hidden->get(), temporaryName.c_str(), hidden->get(), name.c_str()) != 0) {
        const std::string cause = systemErrorText();
        ::unlinkat(hidden->get(), temporaryName.c_str(), 0);
        return failure(newPath + ": cannot write: " + cause);
    }
    m_file = std::move(file);
    m_syncedBytes = saved->bytes;
    m_lookedShort = false;
    m_nextSync = 0;
    return std::max<std::int64_t>(0, std::exchange(m_syncedLines, saved->lines) - saved->lines);
}

std::string JournalWriter::takeRefused()
{
    const std::size_t whole = lengthOfWholeLines(m_unsynced);
    std::string refused = m_unsynced.substr(whole) + std::exchange(m_waiting, {});
    // If the torn line cannot be cut off, it must at least end.
    if (whole < m_unsynced.size() && ::ftruncate(m_file.get(), static_cast<off_t>(m_syncedBytes + whole)) != 0)
        m_waiting = "\n";
    m_unsynced.resize(whole);
    if (m_syncedBytes + whole == 0) {
        m_waiting += m_header;
        refused.erase(0, m_header.size());
    }
    return refused;
}

void JournalWriter::startAnotherFile(std::string_view header)
{
    m_sync = {};
    JournalWriter next(m_folder);
    next.m_isGuest = m_isGuest;
    *this = std::move(next);
    append(header, true);
}

Result<void> JournalWriter::close()
{
    if (!m_file)
        return {};
    // If this sync fails, the bytes are written again, and the last sync below gives the result.
    std::ignore = finishSync();
    const int error = syncError(m_file.get());
    if (error != 0)
        return failure(path() + ": cannot sync: " + std::generic_category().message(error));
    if (!m_file.close())
        return failure(path() + ": cannot close: " + systemErrorText());
    m_unsynced.clear();
    return {};
}

std::int64_t JournalWriter::unconfirmedSteps() const
{
    const auto isRecord = [](std::string_view line) { return line.starts_with(R"({"step")"); };
    return std::ranges::count_if(split(m_unsynced, '\n'), isRecord);
}

} // namespace stepwatch
