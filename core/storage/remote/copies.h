#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/storage/cache_folder.h"

#include <map>
#include <mutex>
#include <span>

namespace stepwatch {

/// A file of the cache: the first bytes of a remote file, or a small record such as a listing or a manifest.
/// No other thread or process has it while this lives.
class Copy {
public:
    /// What the bytes are the start of.
    struct Original {
        std::uint64_t size = 0;
        std::uint64_t modified = 0;
        /// The bytes from `checkedFrom` up to `checkedTo` are known to be those of this version of the file. The others
        /// come from earlier versions, and are good only for showing something while there is no link.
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

    /// In Unix seconds.
    double savedAt() const { return m_header.savedAt; }

    /// Returns how many bytes it had there.
    std::size_t read(std::uint64_t offset, std::span<char> buffer) const;
    std::string text(std::uint64_t offset, std::size_t length) const;

    void clear();
    /// These count only once the copy is saved. They return false if the disk has no room, or refuses.
    bool append(std::string_view bytes);
    bool truncate(std::uint64_t length);
    /// Makes `bytes` those at `offset`, which is at most its length. If it had others there, it loses all behind them.
    bool put(std::uint64_t offset, std::string_view bytes);

    bool hasRoomFor(std::uint64_t bytes) const;

private:
    friend class Copies;

    struct Header {
        std::uint64_t format = 0;
        Original original;
        std::uint64_t length = 0;
        std::uint64_t checksum = 0; ///< Of the key and the bytes.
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

/// The copies in the cache, by key. One that is damaged, or of another format, opens empty. Thread-safe.
class Copies {
public:
    explicit Copies(std::optional<CacheFolder> folder) : m_folder(std::move(folder)) {}

    bool isOn() const { return m_folder.has_value(); }

    /// A longer one would push too much else out.
    std::uint64_t longestCopy() const { return m_folder ? m_folder->limit() / 4 : 0; }

    /// Nothing if there is no cache, or no such copy and it may not or cannot be made.
    std::optional<Copy> open(const std::string& key, bool mayCreate) const;
    bool save(Copy& copy, const Copy::Original& original) const;

    /// For small things that are kept whole.
    void keep(const std::string& key, std::string_view bytes, const Copy::Original& original = {}) const;

private:
    bool wasChecked(const Copy& copy) const;
    void noteChecked(const Copy& copy) const;

    std::optional<CacheFolder> m_folder;
    mutable std::mutex m_mutex;
    mutable std::map<std::string, std::uint64_t> m_checksums; ///< Of the long copies that this process has checked.
};

} // namespace stepwatch
