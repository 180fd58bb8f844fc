#include "stepwatch/storage/remote/remote_storage.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/copying_view.h"

#include <fmt/format.h>

namespace stepwatch {

FileInfo infoOf(const std::string& path, const sftp::Attributes& attributes)
{
    if (attributes.kind == FileKind::Missing)
        return {};
    return {.kind = attributes.kind,
            .size = attributes.size,
            .version = stableHash(fmt::format("{} {}", attributes.size, attributes.modified)),
            .identity = stableHash(path),
            .modified = static_cast<double>(attributes.modified)};
}

template <typename Work>
auto RemoteStorage::onServer(const Work& work) const
{
    const auto await = [&] {
        Result<SessionPtr> session =
            m_route->await(m_hasConnected ? Connection::WaitPolicy::FewTries : Connection::WaitPolicy::OneTry);
        m_hasConnected = m_hasConnected || session.has_value();
        return session;
    };
    return withSession(await, work);
}

Result<std::vector<FolderEntry>> RemoteStorage::list(const std::string& folder, const NameTest&) const
{
    const auto names =
        onServer([&](sftp::Session& session) { return listFolder(session, origin().pathOnServer(folder), 0); });
    if (!names)
        return failure(names.error());
    std::vector<FolderEntry> entries;
    for (const auto& [name, attributes] : *names)
        entries.push_back(FolderEntry::of(name, infoOf(joinPath(folder, name), attributes), attributes.isLink));
    return entries;
}

Result<FileInfo> RemoteStorage::stat(const std::string& path) const
{
    return onServer([&](sftp::Session& session) { return statOf(session, origin().pathOnServer(path)); })
        .map([&](const sftp::Attributes& attributes) { return infoOf(path, attributes); });
}

Result<BytesRead> RemoteStorage::read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const
{
    const auto file = onServer([&](sftp::Session& session) {
        return fetch(session, {origin().pathOnServer(path), offset, buffer.size()});
    });
    if (!file)
        return failure(file.error());
    if (offset == 0) {
        const std::lock_guard lock(m_mutex);
        m_startsRead[path] = file->bytes.substr(0, sftp::pieceBytes);
    }
    return BytesRead{file->bytes.copy(buffer.data(), buffer.size()), infoOf(path, file->attributes)};
}

std::string RemoteStorage::resolve(const std::string& path) const
{
    const auto real = onServer([&](sftp::Session& session) -> Result<std::optional<std::string>> {
                          return sftp::realPathIn(askRealPath(session, origin().pathOnServer(path)).get());
                      }).value_or(std::nullopt);
    return real ? origin().url() + *real : path;
}

Result<bool> RemoteStorage::replaceIfUnchanged(const std::string& path, std::uint64_t version, std::string_view bytes)
{
    if (isBucket())
        return Storage::replaceIfUnchanged(path, version, bytes);
    int tries = 0;
    const auto replace = [&](sftp::Session& session) {
        bool isThereAlready = false;
        const auto isUnchanged = [&](const sftp::Fetched& present) {
            // An earlier try may have succeeded just before the connection was lost.
            isThereAlready = tries > 1 && present.bytes == bytes;
            const std::lock_guard lock(m_mutex);
            const auto seen = m_startsRead.find(path);
            return !isThereAlready && infoOf(path, present.attributes).version == version &&
                   (seen == m_startsRead.end() || present.bytes.starts_with(seen->second));
        };
        ++tries;
        return replaceFile(session, origin().pathOnServer(path), bytes, isUnchanged).map([&](bool replaced) {
            return replaced || isThereAlready;
        });
    };
    return onServer(replace).map_error(
        [&](const Error& error) { return Error{path + ": cannot write: " + error.message}; });
}

std::shared_ptr<RemoteView> RemoteStorage::viewForReading(const std::string& root, bool outlastsOutages) const
{
    return std::make_shared<CopyingView>(m_route, root, outlastsOutages);
}

} // namespace stepwatch
