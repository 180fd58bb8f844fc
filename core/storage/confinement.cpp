#include "stepwatch/storage/confinement.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote_view.h"

#include <filesystem>

namespace stepwatch {
namespace {

struct ConfiningRoots {
    bool isSet = false;
    std::vector<std::string> local;  ///< With their links resolved.
    std::vector<std::string> remote; ///< As Location::path spells them.
};

ConfiningRoots& confiningRoots()
{
    // Never destroyed: a thread stuck on a hung mount may outlive main.
    static auto* const roots = new ConfiningRoots;
    return *roots;
}

Error outsideTheRoots()
{
    return {"it leads outside the paths that this server was given, so it is not used", Error::Code::RefusedLink};
}

bool liesAtOrBelow(const std::string& path, const std::string& root)
{
    const auto normal = [](const std::string& text) { return (std::filesystem::path(text) / "").lexically_normal(); };
    // SQLite's log belongs to a database that was named by itself.
    return normal(path).string().starts_with(normal(root).string()) || path == root + "-wal";
}

/// Resolves the links in as much of a local path as exists.
Result<std::string> realLocalPath(const std::string& path)
{
    std::error_code error;
    std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error)
        real = std::filesystem::weakly_canonical(path, error);
    return error ? failure(error.message()) : Result<std::string>(real.string());
}

/// Resolves the links in as much of a remote path as exists.
std::string realRemotePath(const Storage& storage, const std::string& path)
{
    if (storage.isBucket())
        return path;
    const bool isMissing = storage.stat(path).value_or(FileInfo{}).kind == FileKind::Missing;
    const std::string folder(folderOf(path));
    const bool hasFolder = folder.find('/', folder.find("://") + 3) != std::string::npos;
    return isMissing && hasFolder ? joinPath(realRemotePath(storage, folder), fileNameOf(path)) : storage.resolve(path);
}

/// Passes each call on to another storage, if its path is below the roots. `Base` is Storage or RemoteView.
template <typename Base>
class Confined : public Base {
public:
    Confined(std::shared_ptr<Base> inner, std::vector<std::string> roots)
        : m_inner(std::move(inner)), m_roots(std::move(roots))
    {}

    /// The folder of a root is listed too, with the root alone in it, since that is how a single file is read.
    Result<std::vector<FolderEntry>> list(const std::string& folder, const Storage::NameTest& test) const override
    {
        const Result<void> allowed = check(folder);
        if (!allowed && !isFolderOfARoot(folder))
            return failure(allowed.error());
        return m_inner->list(folder, test).map([&](std::vector<FolderEntry> entries) {
            const auto isRefused = [&](const FolderEntry& entry) { return !check(joinPath(folder, entry.name)); };
            if (!allowed)
                std::erase_if(entries, isRefused);
            // A refused link is listed as a file, so that reading it reports the reason.
            for (FolderEntry& entry : entries) {
                if (entry.isLink && entry.kind != FileKind::Missing && isRefused(entry))
                    entry = {entry.name, FileKind::File, true};
            }
            return entries;
        });
    }

    Result<FileInfo> stat(const std::string& path) const override
    {
        Result<FileInfo> info = m_inner->stat(path);
        if (!info || info->kind == FileKind::Missing)
            return info;
        const Result<void> allowed = check(path);
        return allowed || isFolderOfARoot(path) ? info : failure(allowed.error());
    }

    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override
    {
        return check(path).and_then([&] { return m_inner->read(path, offset, buffer); });
    }

    std::vector<FileBytes> readBatch(std::span<const FileRange> ranges) const override
    {
        const bool areAllowed =
            std::ranges::all_of(ranges, [&](const FileRange& range) { return check(range.path).has_value(); });
        return areAllowed ? m_inner->readBatch(ranges) : Storage::readBatch(ranges);
    }

    Result<LocalDatabase> localDatabase(const std::string& path) const override
    {
        return check(path).and_then([&] { return check(resolve(path) + "-wal"); }).and_then([&] {
            return m_inner->localDatabase(path);
        });
    }

    Result<bool> replaceIfUnchanged(const std::string& path, std::uint64_t version, std::string_view bytes) override
    {
        if (const Result<void> allowed = check(path); !allowed)
            return failure(allowed.error().prefixed(path + ": cannot write: "));
        return m_inner->replaceIfUnchanged(path, version, bytes);
    }

    void expectStats(std::span<const std::string> paths) const override { m_inner->expectStats(paths); }

    void expectReads(std::span<const std::string> paths) const override
    {
        std::vector<std::string> allowed(paths.begin(), m_inner->isLocal() ? paths.begin() : paths.end());
        std::erase_if(allowed, [&](const std::string& path) { return !check(path); });
        m_inner->expectReads(allowed);
    }

    void expectRewrites(const std::string& path) const override { m_inner->expectRewrites(path); }

    std::string resolve(const std::string& path) const override { return m_inner->resolve(path); }

    void reconnect() const override { m_inner->reconnect(); }

    bool isBucket() const override { return m_inner->isBucket(); }

    bool isLocal() const override { return m_inner->isLocal(); }

    bool canWriteIn(const std::string& folder) const override { return check(folder) && m_inner->canWriteIn(folder); }

protected:
    std::shared_ptr<Base> m_inner;
    std::vector<std::string> m_roots;

private:
    template <typename Relation>
    Result<void> relatesToARoot(const std::string& path, const Relation& relation) const
    {
        const Result<std::string> real = isLocal() ? realLocalPath(path) : realRemotePath(*m_inner, path);
        if (!real)
            return failure(real.error());
        for (const std::string& root : m_roots) {
            if (relation(*real, isLocal() ? root : realRemotePath(*m_inner, root)))
                return {};
        }
        return failure(outsideTheRoots());
    }

    Result<void> check(const std::string& path) const { return relatesToARoot(path, liesAtOrBelow); }

    bool isFolderOfARoot(const std::string& path) const
    {
        return relatesToARoot(path,
                              [](const std::string& real, const std::string& root) { return real == folderOf(root); })
            .has_value();
    }
};

class ConfinedView : public Confined<RemoteView> {
public:
    using Confined::Confined;

    void beginPoll(bool takesAnyAge) const override { m_inner->beginPoll(takesAnyAge); }

    const Clock& clock() const override { return m_inner->clock(); }

    LinkStatus status() const override { return m_inner->status(); }

    bool takeFirstConnection() override { return m_inner->takeFirstConnection(); }

    bool wasCutOff() const override { return m_inner->wasCutOff(); }

    void cancelCalls() override { m_inner->cancelCalls(); }
};

class ConfinedStorage : public Confined<Storage> {
public:
    using Confined::Confined;

    std::shared_ptr<RemoteView> viewForReading(const std::string& root, bool outlastsOutages) const override
    {
        std::shared_ptr<RemoteView> view = m_inner->viewForReading(root, outlastsOutages);
        return view ? std::make_shared<ConfinedView>(std::move(view), m_roots) : nullptr;
    }
};

/// The remote roots that an address is below, or is the folder of, going by its spelling alone.
std::vector<std::string> remoteRootsAround(const std::string& address)
{
    std::vector<std::string> roots = confiningRoots().remote;
    std::erase_if(roots,
                  [&](const std::string& root) { return !liesAtOrBelow(address, root) && address != folderOf(root); });
    return roots;
}

} // namespace

void confineTo(std::span<const std::string> roots)
{
    ConfiningRoots all{.isSet = true};
    for (const std::string& root : roots) {
        if (const Location place = Location::named(root); !place.storage().isLocal())
            all.remote.push_back(place.path());
        else if (const Result<std::string> real = realLocalPath(place.path()))
            all.local.push_back(*real);
    }
    confiningRoots() = std::move(all);
}

bool isConfined()
{
    return confiningRoots().isSet;
}

Result<void> checkConfinement(const Location& place)
{
    const bool isLocal = place.storage().isLocal();
    const std::string path = isLocal ? realLocalPath(place.path()).value_or("") : place.path();
    const auto holdsIt = [&](const std::string& root) { return !path.empty() && liesAtOrBelow(path, root); };
    if (!isConfined() || std::ranges::any_of(isLocal ? confiningRoots().local : confiningRoots().remote, holdsIt))
        return {};
    return failure(outsideTheRoots());
}

Result<Location> confined(Location place)
{
    if (!isConfined())
        return place;
    const auto kept = std::make_shared<Location>(std::move(place));
    const bool isLocal = kept->storage().isLocal();
    std::vector<std::string> roots = isLocal ? confiningRoots().local : remoteRootsAround(kept->path());
    if (!isLocal && roots.empty())
        return failure(outsideTheRoots());
    return Location{
        std::make_shared<ConfinedStorage>(std::shared_ptr<Storage>(kept, &kept->storage()), std::move(roots)),
        kept->path()};
}

} // namespace stepwatch
