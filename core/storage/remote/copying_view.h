#pragma once

#include "stepwatch/storage/remote/copying_reader.h"
#include "stepwatch/storage/remote/database_copy.h"
#include "stepwatch/storage/remote/offline_cache.h"
#include "stepwatch/storage/remote_view.h"

namespace stepwatch {

/// A RemoteView that answers from the cache until it has first connected. After that it never falls back to the cache,
/// which may be older than what it has shown. During an outage a call waits if `outlastsOutages`, and otherwise gives
/// up after a few tries.
class CopyingView : public RemoteView {
public:
    CopyingView(std::shared_ptr<const Route> route, const std::string& root, bool outlastsOutages);

    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override;
    Result<FileInfo> stat(const std::string& path) const override;
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override;
    std::vector<FileBytes> readBatch(std::span<const FileRange> ranges) const override;
    std::string resolve(const std::string& path) const override;
    Result<LocalDatabase> localDatabase(const std::string& path) const override;

    void expectStats(std::span<const std::string> paths) const override;
    void expectReads(std::span<const std::string> paths) const override;

    void expectRewrites(const std::string& path) const override { m_statCache.markRewritten(path); }

    bool isBucket() const override { return origin().isBucket(); }

    void reconnect() const override { m_route->connection().reconnect(); }

    void beginPoll(bool takesAnyAge) const override;

    const Clock& clock() const override { return m_clock; }

    LinkStatus status() const override;
    bool takeFirstConnection() override;

    bool wasCutOff() const override { return m_wasCutOff; }

    void cancelCalls() override;

private:
    class LinkClock : public Clock {
    public:
        explicit LinkClock(const CopyingView& view) : m_view(view) {}

        double steady() const override;
        double wall() const override;

    private:
        const CopyingView& m_view;
    };

    const Origin& origin() const { return m_route->origin(); }

    template <typename Online, typename Offline>
    auto either(const Online& online, const Offline& offline) const -> decltype(offline());

    Result<sftp::Attributes> attributesOf(sftp::Session& session, const std::string& path) const;
    Result<sftp::Attributes> statOnServer(sftp::Session& session, const std::string& path) const;
    std::string resolveOnServer(sftp::Session& session, const std::string& path) const;
    std::string resolveInCache(const std::string& path) const;
    void keepRealPath(const std::string& path, const sftp::Reply& reply) const;
    Result<DatabaseMarks> marksOf(sftp::Session& session, const std::string& database) const;

    std::shared_ptr<const Route> m_route;
    const bool m_outlastsOutages;
    const Copies m_copies{CacheFolder::ofUser()};
    mutable StatCache m_statCache;
    mutable OfflineCache m_offlineCache;
    const CopyingReader m_reader;
    const LinkClock m_clock{*this};
    mutable std::atomic<bool> m_hasBeenOnline = false;
    mutable std::atomic<bool> m_didWithoutLink = false;
    mutable std::atomic<bool> m_wasCutOff = false;
    std::atomic<bool> m_isCancelled = false;
    mutable std::mutex m_mutex;
    /// Resolved paths, each with the time at which it was requested.
    mutable TextMap<std::pair<std::string, double>> m_realPaths;
};

} // namespace stepwatch
