#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/result.h"

#include <cstdint>
#include <future>

namespace stepwatch {

/// Appends whole lines to its own journal file. A line stays in memory, up to a limit, until it has been synced, so
/// that it survives a failed write, a failed sync or a vanished file.
class JournalWriter {
public:
    enum class Place {
        Intact,
        Lost,    ///< The file was deleted, moved, truncated or replaced by a copy.
        Foreign, ///< A different journal now has the file's name.
    };

    explicit JournalWriter(std::string folder) : m_folder(std::move(folder)) {}

    /// Makes it the journal of a guest, which has a name and a numbering of its own. Call it before the first `flush`.
    void becomeGuest() { m_isGuest = true; }

    /// Returns false, and drops the line, if too much is waiting already. An `essential` line is never dropped.
    /// The first line is the header.
    bool append(std::string_view line, bool essential);

    /// Writes the waiting lines. The first call creates the file, under the next free launch number.
    Result<void> flush();

    /// Syncs the flushed lines to disk every few seconds, on another thread. Call it often.
    Result<void> keepSynced(double now);

    Place checkPlace();

    /// Copies all that can be recovered of the journal into a new file in `folder`, and continues there. Returns the
    /// number of lines that were lost.
    Result<std::int64_t> restoreIn(const std::string& folder);

    /// Removes and returns the lines that could not be written, and leaves no partial line in the file.
    std::string takeRefused();

    /// Continues in the file of the next launch number, which starts with `header`.
    void startAnotherFile(std::string_view header);

    /// Syncs and closes the file. After a failure, `unconfirmedSteps` may be missing from it.
    Result<void> close();

    std::int64_t unconfirmedSteps() const;

    /// The launch number; 0 until the file exists.
    std::int64_t launch() const { return m_launch; }

    std::string path() const { return pathOf(m_launch); }

private:
    Result<void> claimFile();
    Result<void> finishSync();
    std::string pathOf(std::int64_t number) const;

    std::string m_folder;
    std::int64_t m_launch = 0;
    Descriptor m_file;
    std::string m_header;

    /// The journal consists of the synced bytes, then `m_unsynced`, then `m_waiting`.
    std::uint64_t m_syncedBytes = 0;
    std::string m_unsynced;
    std::string m_waiting;

    std::int64_t m_syncedLines = 0;
    std::future<int> m_sync; ///< The sync in progress. Its result is `errno`, or zero.
    std::size_t m_bytesInSync = 0;
    double m_nextSync = 0;
    bool m_isGuest = false;
    bool m_syncFailed = false;
    bool m_lookedShort = false;
};

} // namespace stepwatch
