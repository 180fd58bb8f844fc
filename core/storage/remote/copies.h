#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/storage/cache_folder.h"

#include <map>
#include <mutex>
#include <span>

namespace stepwatch {

/// A file in the cache: the first bytes of a remote file, or a small record such as a listing or a manifest. It is
/// locked against other threads and processes while this object lives.
class Copy {
public:
    /// Describes the remote file that the cached bytes are the start of.
    struct Original {
        std::uint64_t size = 0;
        std::uint64_t modified = 0;
        /// The bytes from `checkedFrom` up to `checkedTo` are known to come from this version of the file. The others
        /// come from earlier versions, and may only be shown while offline.
        std::uint64_t version = 0;
        std::uint64_t checkedFrom = 0;
        std::uint64_t checkedTo = 0;

        bool covers(std::uint64_t wantedVersion, std::uint64_t from, std::uint64_t to) const
        {
            return version == wantedVersion && checkedFrom <= from && to <= checkedTo;
        }
    };

    const Original& original() const { return m_header.original; }

    std::uint64_t length() const { return m_header.length; }

    /// When the copy was last saved, in Unix seconds.
    double savedAt() const { return m_header.savedAt; }

    /// Reads from the copy, and returns the number of bytes read.
    std::size_t read(std::uint64_t offset, std::span<char> buffer) const;
    std::string text(std::uint64_t offset, std::size_t length) const;

    void clear();
    /// These changes take effect only once the copy is saved. They return false if the disk is too full, or the write
    /// fails.
    bool append(std::string_view bytes);
    bool truncate(std::uint64_t length);
    /// Writes `bytes` at `offset`, which is at most `length()`. If they differ from the bytes there, all later bytes
    /// are dropped.
    bool put(std::uint64_t offset, std::string_view bytes);

    bool hasRoomFor(std::uint64_t bytes) const;

private:
    friend class Copies;

    struct Header {
        std::uint64_t format = 0;
        Original original;
        std::uint64_t length = 0;
        std::uint64_t checksum = 0; ///< The checksum of the key and the bytes.
        double savedAt = 0;
        std::uint64_t ownChecksum = 0;
    };

    Copy(Descriptor file, std::string key) : m_file(std::move(file)), m_key(std::move(key)) {}

    bool readHeader();
    std::uint64_t checksumOfBytes() const;
    bool writeHeader();

    Descriptor m_file;
    std::string m_key;
    Header m_header;
    std::uint64_t m_unsavedBytes = 0;
};

/// The copies in the cache, by key. A copy that is damaged, or has another format version, opens empty. Thread-safe.
class Copies {
public:
    explicit Copies(std::optional<CacheFolder> folder) : m_folder(std::move(folder)) {}

    bool isOn() const { return m_folder.has_value(); }

    /// The size limit for one copy. A longer copy would evict too much else.
    std::uint64_t longestCopy() const { return m_folder ? m_folder->limit() / 4 : 0; }

    /// Opens a copy; nullopt if there is no cache, or if the copy is missing and may not or cannot be created.
    std::optional<Copy> open(const std::string& key, bool mayCreate) const;
    bool save(Copy& copy, const Copy::Original& original) const;

    /// Stores a small record whole.
    void keep(const std::string& key, std::string_view bytes, const Copy::Original& original = {}) const;

private:
    bool wasChecked(const Copy& copy) const;
    void noteChecked(const Copy& copy) const;

    std::optional<CacheFolder> m_folder;
    mutable std::mutex m_mutex;
    /// The checksums of the long copies that this process has verified.
    mutable std::map<std::string, std::uint64_t> m_checksums;
};

} // namespace stepwatch
