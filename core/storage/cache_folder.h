#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <optional>

namespace stepwatch {

/// The folder of cached files, which save fetching or parsing again. Any of them may be deleted at any time. Safe
/// between threads and between processes. It only ever touches files that it has named itself.
class CacheFolder {
public:
    struct Use {
        std::uint64_t bytes = 0;
        std::size_t files = 0;
    };

    /// The folder that STEPWATCH_CACHE names, or else one in the user's cache folder; nullopt if the variable is `off`.
    static std::optional<CacheFolder> ofUser();

    CacheFolder(std::string path, std::uint64_t limit) : m_path(std::move(path)), m_limit(limit) {}

    const std::string& path() const { return m_path; }

    std::uint64_t limit() const { return m_limit; }

    /// The path for `key`, which is always inside the folder. Keys may collide, so each file must record its own key.
    std::string fileFor(std::string_view key) const;
    /// The path of a second file for the same key. The two count as used together, and are evicted together.
    std::string companionFor(std::string_view key) const;

    /// Creates the folder, private to this user. Returns whether a file may be added to it; see `diskHasRoomFor`.
    bool create() const;

    /// Counts written bytes, and now and then evicts the oldest files to stay within the limit.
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
