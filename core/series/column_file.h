#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

namespace stepwatch {

/// A file that only grows, which holds points that have left the heap. They are read through a mapping, so that they
/// cost memory only while the system has it to spare. Thread-safe.
class ColumnFile {
public:
    /// The start of the file. It covers all that had been written when it was given out.
    using Mapping = std::shared_ptr<const char>;

    /// One with no name in the system's temporary folder, which goes with the process. Null if there can be none.
    static std::shared_ptr<ColumnFile> temporary();

    /// `length` bytes of it are taken already.
    ColumnFile(Descriptor file, std::uint64_t length) : m_file(std::move(file)), m_length(length) {}

    /// Adds to the file, which nothing else can meanwhile. No offset is 0.
    class Batch {
    public:
        explicit Batch(ColumnFile& file) : m_file(file), m_lock(file.m_mutex), m_written(file.m_length) {}

        std::uint64_t offset() const { return m_written + m_buffer.size(); }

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
        std::uint64_t m_written;
        std::string m_buffer;
    };

    bool hasFailed() const { return m_hasFailed; }

private:
    Mapping mapUpTo(std::uint64_t length);

    std::mutex m_mutex;
    Descriptor m_file;
    std::uint64_t m_length;
    Mapping m_mapping;
    std::size_t m_mappedBytes = 0;
    std::atomic<bool> m_hasFailed = false;
};

} // namespace stepwatch
