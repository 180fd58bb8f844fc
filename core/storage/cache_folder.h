#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <optional>

namespace stepwatch {

/// What Stepwatch keeps so as not to fetch or parse it again. Any of it may be deleted at any moment. Thread-safe, also
/// between processes. It only ever touches files that it has named itself.
class CacheFolder {
public:
    struct Use {
        std::uint64_t bytes = 0;
        std::size_t files = 0;
    };

    /// As STEPWATCH_CACHE says, or else in the user's cache folder. Nothing if it is `off`.
    static std::optional<CacheFolder> ofUser();

    CacheFolder(std::string path, std::uint64_t limit) : m_path(std::move(path)), m_limit(limit) {}

    const std::string& path() const { return m_path; }

    std::uint64_t limit() const { return m_limit; }

    /// Whatever `key` holds, this lies in the folder. Two keys may share a file, so the file must name its own.
    std::string fileFor(std::string_view key) const;
    /// A second file for the same key. The two are as recently used as either, and are removed together.
    std::string companionFor(std::string_view key) const;

    /// Makes the folder, for this user alone. Returns whether a file may be added to it: see `diskHasRoomFor`.
    bool create() const;

    /// Now and then this removes the files with the oldest times, to stay within the limit.
    void noteWritten(std::uint64_t bytes) const;

    Use use() const;
    Result<void> clear() const;

private:
    std::string filesFolder() const;
    void trim() const;

    std::string m_path;
    std::uint64_t m_limit;
};

} // namespace stepwatch
