#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/sftp_packets.h"

#include <mutex>
#include <unordered_set>

namespace stepwatch {

/// Caches the attributes and listings that a server has returned, which saves a round trip for any path that a listing
/// has covered. Thread-safe. Times are steady seconds, and `since` is the time of the oldest entry that the caller
/// accepts.
class StatCache {
public:
    /// `top` is the prefix of all paths.
    StatCache(std::string top, const Clock& clock) : m_top(std::move(top)), m_clock(clock) {}

    /// The cached attributes of `path`. They say that it is missing if a listing of an ancestor shows that.
    std::optional<sftp::Attributes> find(const std::string& path, double since) const;
    std::optional<std::vector<sftp::Name>> listing(const std::string& folder, double since) const;

    std::size_t lastCountIn(const std::string& folder) const;

    /// The parent folder of `path`, if its listing has shown the path and not as a link.
    std::optional<std::string> plainParentOf(const std::string& path) const;

    void note(const std::string& path, const sftp::Attributes& attributes);
    /// Caches a listing, and returns whether anything in it has changed.
    bool noteListing(const std::string& folder, std::span<const sftp::Name> names);

    /// Refreshes the entry of a write-once file without asking the server, if its folder has long been unchanged.
    bool renewIfFolderIsStill(const std::string& path, double since);

    void markRewritten(const std::string& path);
    bool isRewritten(const std::string& path) const;

    /// Builds a file's FileInfo. A file can change twice within one second and keep its size and time. So during that
    /// second, each stat of a small or rewritten file gives a new version. An appended log needs none, since its size
    /// changes.
    FileInfo infoFor(const std::string& path, const sftp::Attributes& attributes) const;

    /// A stricter version than that of `infoFor`, since later processes trust a copy. A file of any size gets a new
    /// version at each stat, until it is old even allowing for clock skew, or has been observed not to change.
    std::uint64_t versionForCopies(const std::string& path, const sftp::Attributes& attributes) const;

private:
    struct CachedStat {
        sftp::Attributes attributes;
        double at = 0;
        double sameSince = 0;
        bool wasNewThen = false;     ///< The file had just been modified at `sameSince`.
        bool mayHaveBeenNew = false; ///< Like `wasNewThen`, but allowing for a server's clock that is behind.
        bool wasListed = false;
    };

    struct Listing {
        double at = 0;
        std::vector<std::string> names;
    };

    std::optional<std::string> parentOf(const std::string& path) const;
    std::optional<sftp::Attributes> findLocked(const std::string& path, double since) const;
    bool noteLocked(const std::string& path, const sftp::Attributes& attributes, bool isListed, double now);

    std::string m_top;
    const Clock& m_clock;
    mutable std::mutex m_mutex;
    TextMap<CachedStat> m_stats;
    TextMap<Listing> m_listings;
    std::unordered_set<std::string> m_rewritten;
};

} // namespace stepwatch
