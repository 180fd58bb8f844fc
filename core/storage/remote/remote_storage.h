#pragma once

#include "stepwatch/storage/remote/route.h"
#include "stepwatch/storage/remote/sftp_files.h"

namespace stepwatch {

/// Direct access to a host's or a bucket's files: nothing is cached, and a call fails if there is no connection. It
/// suits an edit or browsing. To read runs, get a RemoteView from `viewForReading`.
class RemoteStorage : public Storage {
public:
    explicit RemoteStorage(const Address& address) : m_route(std::make_shared<Route>(address)) {}

    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override;
    Result<FileInfo> stat(const std::string& path) const override;
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override;
    std::string resolve(const std::string& path) const override;

    bool isBucket() const override { return origin().isBucket(); }

    bool canWriteIn(const std::string& /*folder*/) const override { return !isBucket(); }

    /// Also compares the file with what `read` last returned, since a time in whole seconds cannot tell two quick edits
    /// apart.
    Result<bool> replaceIfUnchanged(const std::string& path, std::uint64_t version, std::string_view bytes) override;

    std::shared_ptr<RemoteView> viewForReading(const std::string& root, bool outlastsOutages) const override;

    void reconnect() const override { m_route->connection().reconnect(); }

private:
    const Origin& origin() const { return m_route->origin(); }

    template <typename Work>
    auto onServer(const Work& work) const;

    std::shared_ptr<const Route> m_route;
    mutable std::atomic<bool> m_hasConnected = false;
    mutable std::mutex m_mutex;
    mutable std::map<std::string, std::string> m_startsRead; ///< The first bytes that `read` returned, by path.
};

/// Converts SFTP attributes. The version is derived from the size and the modification time.
FileInfo infoOf(const std::string& path, const sftp::Attributes& attributes);

} // namespace stepwatch
