#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/sftp_packets.h"

#include <mutex>
#include <unordered_set>

namespace stepwatch {

/// What a server has said of its paths, and when. It spares the round trip for whatever a listing has told already.
/// Thread-safe. Times are steady seconds, and `since` is the oldest that the caller takes.
class Sightings {
public:
    /// `top` is what all paths start with.
    Sightings(std::string top, const Clock& clock) : m_top(std::move(top)), m_clock(clock) {}

    /// Also that it is missing, if a listing above it says so.
    std::optional<sftp::Attributes> find(const std::string& path, double since) const;
    std::optional<std::vector<sftp::Name>> listing(const std::string& folder, double since) const;

    std::size_t lastCountIn(const std::string& folder) const;

    /// The folder that a listing has shown it in, unless it is a link there.
    std::optional<std::string> plainParentOf(const std::string& path) const;

    void note(const std::string& path, const sftp::Attributes& attributes);
    /// Returns whether anything in it is news.
    bool noteListing(const std::string& folder, std::span<const sftp::Name> names);

    /// For a file that is written once: takes it as seen again if its folder has long been as it is now.
    bool renewIfFolderIsStill(const std::string& path, double since);

    void markRewritten(const std::string& path);
    bool isRewritten(const std::string& path) const;

    /// A file can change twice within its time's one second and keep its size. So while that second may last, each
    /// sighting of a small or rewritten file gives another version. A log that is appended to changes its size.
    FileInfo infoFor(const std::string& path, const sftp::Attributes& attributes) const;

    /// Stricter than the version in `infoFor`, since a copy is trusted by later processes. A file of any size gets
    /// another at each sighting, until it is old even by a clock that is off, or has been watched standing still.
    std::uint64_t versionForCopies(const std::string& path, const sftp::Attributes& attributes) const;

private:
    struct Sighting {
        sftp::Attributes attributes;
        double at = 0;
        double sameSince = 0;
        bool wasNewThen = false;     ///< At `sameSince`.
        bool mayHaveBeenNew = false; ///< The same, if the server's clock is behind.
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
    TextMap<Sighting> m_sightings;
    TextMap<Listing> m_listings;
    std::unordered_set<std::string> m_rewritten;
};

} // namespace stepwatch
