#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace stepwatch {

/// An append-only file for points that have been moved off the heap. They are read through a memory mapping, so they
/// use memory only while the system has it to spare. Thread-safe, and several processes may append to one file.
class ColumnFile {
public:
    /// A pointer to the mapped file. It covers all that had been written when the pointer was obtained.
    using Mapping = std::shared_ptr<const char>;

    /// What a later process needs in order to verify the parts of the file that this process uses.
    struct Ledger {
        struct Extent {
            std::uint64_t from = 0;
            std::uint64_t to = 0;
            std::uint32_t checksum = 0;

            template <typename Archive>
            void serialize(Archive& archive)
            {
                archive(from, to, checksum);
            }
        };

        /// The file's inode, size and times when the extents were last known to be intact.
        using FileFingerprint = std::array<std::int64_t, 6>;

        std::vector<Extent> extents;
        FileFingerprint fingerprint = {};

        std::uint64_t end() const { return extents.empty() ? 0 : extents.back().to; }

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(extents, fingerprint);
        }
    };

    /// Creates an unnamed file in the system's temporary folder, which vanishes with the process. Null on failure.
    static std::shared_ptr<ColumnFile> temporary();

    /// Creates an empty file that only this user can read, replacing any at `path`. Null on failure.
    static std::shared_ptr<ColumnFile> create(const std::string& path);

    /// Reopens a file; null unless it matches the ledger. The checksums are verified unless its fingerprint is
    /// unchanged.
    static std::shared_ptr<ColumnFile> reopen(const std::string& path, Ledger ledger);

    explicit ColumnFile(Descriptor held, std::string path = {}) : m_held(std::move(held)), m_path(std::move(path)) {}

    /// Appends to the file, and locks out other writers meanwhile. It never returns the offset 0.
    class Batch {
    public:
        explicit Batch(ColumnFile& file);

        std::uint64_t offset() const { return m_extent.to + m_buffer.size(); }

        /// Appends `items`, and returns their offset in the file.
        template <typename T>
        std::uint64_t add(std::span<const T> items)
        {
            static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % alignof(double) == 0);
            return addBytes({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
        }

        /// Completes the batch. Null if any write failed: its offsets are then invalid, and the file accepts no more
        /// batches.
        Mapping finish();

    private:
        std::uint64_t addBytes(std::string_view bytes);
        void flush();

        ColumnFile& m_file;
        std::scoped_lock<std::mutex> m_lock;
        Descriptor m_descriptor;
        Ledger::Extent m_extent;
        std::string m_buffer;
        bool m_wasUntouched = false;
    };

    bool hasFailed() const { return m_hasFailed; }

    /// Whether the mapped bytes are still intact. Deleting the file does not harm them.
    bool isSound();

    /// The end offset of the parts that this process uses.
    std::uint64_t end()
    {
        const std::scoped_lock lock(m_mutex);
        return m_ledger.end();
    }

    /// Call these two only while no batch is in progress.
    const Ledger& ledger() const { return m_ledger; }

    const Mapping& mapping() const { return m_mapping; }

private:
    /// Opens the file; invalid if another file now has its name. Named files are not held open, since there may be
    /// thousands.
    Descriptor openAgain() const;
    bool mapUpTo(int descriptor, std::uint64_t length);
    bool hasItsExtents(int descriptor);

    std::mutex m_mutex;
    Descriptor m_held; ///< Keeps an unnamed file open.
    std::string m_path;
    std::int64_t m_inode = 0;
    Ledger m_ledger;
    Mapping m_mapping;
    std::size_t m_mappedBytes = 0;
    std::atomic<bool> m_hasFailed = false;
};

} // namespace stepwatch
