#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace stepwatch {

/// What a writer still has of a journal whose file was deleted, moved or replaced.
struct JournalRemains {
    /// The old file, still open. Once deleted, it is readable on a local disk, but maybe not on a network mount.
    int file = -1;
    std::string path; ///< The old file's path, where a copy of it may be now.
    std::string_view header;
    std::uint64_t syncedBytes = 0; ///< The length of the synced lines, which exist only in the file.
    std::string_view unsynced;     ///< The lines after the synced ones, which are still in memory.
};

struct SalvagedLines {
    std::uint64_t bytes = 0;
    std::int64_t lines = 0;
};

/// Writes to `target` the synced lines that can still be read (at least the header), and then the unsynced lines.
/// Returns how much it wrote before the unsynced lines, or nullopt with `errno` set.
std::optional<SalvagedLines> salvageJournal(const JournalRemains& remains, int target);

/// Whether the file at `path` may be a copy of the journal with this header. A missing or empty file counts as one.
bool mayBeCopyOfJournal(const std::string& path, std::string_view header);

} // namespace stepwatch
