#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/copies.h"
#include "stepwatch/storage/remote/sftp_packets.h"

namespace stepwatch {

/// The cached state of a remote root, for use while offline. Thread-safe. An error says only that something is not
/// cached; the caller adds why it cannot be fetched.
class OfflineCache {
public:
    OfflineCache(const Copies& copies, std::string root) : m_copies(copies), m_root(std::move(root)) {}

    static std::string keyOfFile(const std::string& path) { return "file " + path; }

    /// Caches a listing. Unless `isNews`, it skips the write if the listing was cached within the last minute.
    void keepListing(const std::string& folder, std::span<const sftp::Name> names, bool isNews);
    void keepRealPath(const std::string& path, const std::string& real);

    Result<std::vector<FolderEntry>> list(const std::string& folder) const;
    Result<FileInfo> stat(const std::string& path) const;
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const;
    std::optional<std::string> realPath(const std::string& path) const;

    /// Whether `path` appears in a cached listing, and not as a link.
    bool isPlainEntry(const std::string& path) const;

    /// When the root was last seen, in Unix seconds; nullopt until `stat` has found it.
    std::optional<double> asOf() const;

private:
    using Listing = std::map<std::string, sftp::Attributes, std::less<>>;

    std::shared_ptr<const Listing> listingOf(const std::string& folder) const;
    void noteAge(const std::string& path, const Copy& copy) const;

    const Copies& m_copies;
    std::string m_root;
    mutable std::mutex m_mutex;
    mutable TextMap<std::shared_ptr<const Listing>> m_listings;
    mutable std::optional<double> m_asOf;
    TextMap<double> m_keptAt;
};

} // namespace stepwatch
