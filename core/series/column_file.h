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

/// A file that only grows, which holds points that have left the heap. They are read through a mapping, so that they
/// cost memory only while the system has it to spare. Thread-safe, and several processes may add to one.
class ColumnFile {
public:
    /// The start of the file. It covers all that had been written when it was given out.
    using Mapping = std::shared_ptr<const char>;

    /// What a later process needs to trust the parts that this one uses.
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

        /// The file's inode, size and times when the extents were last known to be sound.
        using Stamp = std::array<std::int64_t, 6>;

        std::vector<Extent> extents;
        Stamp stamp = {};

        std::uint64_t end() const { return extents.empty() ? 0 : extents.back().to; }

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(extents, stamp);
        }
    };

    /// One with no name in the system's temporary folder, which goes with the process. Null if there can be none.
    static std::shared_ptr<ColumnFile> temporary();

    /// An empty one in place of any that is there, for this user alone. Null if there can be none.
    static std::shared_ptr<ColumnFile> create(const std::string& path);

    /// Null unless the file still has what the ledger says. That is read through, unless the stamp is the same.
    static std::shared_ptr<ColumnFile> reopen(const std::string& path, Ledger ledger);

    explicit ColumnFile(Descriptor held, std::string path = {}) : m_held(std::move(held)), m_path(std::move(path)) {}

    /// Adds to the file, which nothing else can meanwhile. No offset is 0.
    class Batch {
    public:
        explicit Batch(ColumnFile& file);

        std::uint64_t offset() const { return m_extent.to + m_buffer.size(); }

        /// Returns where they will lie.
        template <typename T>
        std::uint64_t add(std::span<const T> items)
        {
            static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % alignof(double) == 0);
            return addBytes({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
        }

        /// Null if the disk has refused any of it. No offset that it gave holds then, and the file takes no more.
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

    /// Whether nobody has spoilt what is mapped. Deleting the file does not.
    bool isSound();

    /// Of the parts that this process uses.
    std::uint64_t end()
    {
        const std::scoped_lock lock(m_mutex);
        return m_ledger.end();
    }

    /// These two are for times when no batch is under way.
    const Ledger& ledger() const { return m_ledger; }

    const Mapping& mapping() const { return m_mapping; }

private:
    /// Invalid if another file has taken its name. None is held open, since there may be thousands.
    Descriptor openAgain() const;
    bool mapUpTo(int descriptor, std::uint64_t length);
    bool hasItsExtents(int descriptor);

    std::mutex m_mutex;
    Descriptor m_held; ///< If it has no name.
    std::string m_path;
    std::int64_t m_inode = 0;
    Ledger m_ledger;
    Mapping m_mapping;
    std::size_t m_mappedBytes = 0;
    std::atomic<bool> m_hasFailed = false;
};

} // namespace stepwatch
