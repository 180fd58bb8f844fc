#include "stepwatch/storage/remote/copying_view.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/storage/remote/remote_storage.h"

namespace stepwatch {
namespace {

thread_local double pollBegan = -infinity;

/// How often a link such as `latest` is resolved again.
constexpr double realPathSeconds = 30;

} // namespace

CopyingView::CopyingView(std::shared_ptr<const Route> route, const std::string& root, bool outlastsOutages)
    : m_route(std::move(route)), m_outlastsOutages(outlastsOutages), m_statCache(origin().url(), Clock::system()),
      m_offlineCache(m_copies, root), m_reader(*m_route, m_copies, m_statCache)
{}

template <typename Online, typename Offline>
auto CopyingView::either(const Online& online, const Offline& offline) const -> decltype(offline())
{
    std::optional<Error> noLink;
    const auto await = [&] {
        using enum Connection::WaitPolicy;
        // A followed view catches up once it connects, so it shows the cache during a slow login.
        const Connection::WaitPolicy patience =
            m_outlastsOutages ? (m_hasBeenOnline ? Endless : UntilSlow) : (m_hasBeenOnline ? FewTries : OneTry);
        Result<SessionPtr> session = m_route->await(patience, &m_isCancelled);
        if (!session)
            noLink = session.error();
        return session;
    };
    auto result = withSession(await, online);
    if (!noLink)
        m_hasBeenOnline = true;
    else if (m_hasBeenOnline)
        m_wasCutOff = true;
    if (!noLink || m_hasBeenOnline || m_isCancelled)
        return result;
    m_didWithoutLink = true;
    return offline().map_error([&](const Error& error) {
        return m_offlineCache.asOf() ? Error{error.message + ", and no connection"} : *noLink;
    });
}

void CopyingView::beginPoll(bool takesAnyAge) const
{
    pollBegan = takesAnyAge ? -infinity : Clock::system().steady();
}

Result<std::vector<FolderEntry>> CopyingView::list(const std::string& folder, const NameTest&) const
{
    const auto online = [&](sftp::Session& session) -> Result<std::vector<FolderEntry>> {
        std::optional<std::vector<sftp::Name>> names = m_statCache.listing(folder, pollBegan);
        if (!names) {
            auto listed = listFolder(session, origin().pathOnServer(folder), m_statCache.lastCountIn(folder));
            if (!listed || session.isLost())
                return failure(listed ? sftp::Reply().error() : listed.error());
            m_offlineCache.keepListing(folder, *listed, m_statCache.noteListing(folder, *listed));
            names = std::move(*listed);
        }
        std::vector<FolderEntry> entries;
        entries.reserve(names->size());
        for (const auto& [name, attributes] : *names)
            entries.push_back(
                FolderEntry::of(name, m_statCache.infoFor(joinPath(folder, name), attributes), attributes.isLink));
        return entries;
    };
    return either(online, [&] { return m_offlineCache.list(folder); });
}

Result<sftp::Attributes> CopyingView::attributesOf(sftp::Session& session, const std::string& path) const
{
    if (const std::optional<sftp::Attributes> seen = m_statCache.find(path, pollBegan))
        return *seen;
    return statOnServer(session, path);
}

Result<sftp::Attributes> CopyingView::statOnServer(sftp::Session& session, const std::string& path) const
{
    return statOf(session, origin().pathOnServer(path)).map([&](const sftp::Attributes& found) {
        m_statCache.note(path, found);
        return found;
    });
}

Result<FileInfo> CopyingView::stat(const std::string& path) const
{
    const auto online = [&](sftp::Session& session) {
        // The first request is about the root, whose real path is needed next.
        std::optional<sftp::Session::Pending> real;
        if (!m_hasBeenOnline && !isBucket())
            real = askRealPath(session, origin().pathOnServer(path));
        const Result<sftp::Attributes> attributes = attributesOf(session, path);
        if (real)
            keepRealPath(path, real->get());
        return attributes.map([&](const sftp::Attributes& found) { return m_statCache.infoFor(path, found); });
    };
    // There are no inode numbers, so a folder is known by its real path.
    return either(online, [&] { return m_offlineCache.stat(path); }).map([&](FileInfo info) {
        info.identity = info.kind == FileKind::Folder ? stableHash(resolve(path)) : info.identity;
        return info;
    });
}

void CopyingView::keepRealPath(const std::string& path, const sftp::Reply& reply) const
{
    const std::optional<std::string> real = sftp::realPathIn(reply);
    if (!real)
        return;
    const std::string spelled = origin().url() + *real;
    std::unique_lock lock(m_mutex);
    const bool isNews = std::exchange(m_realPaths[path], {spelled, Clock::system().steady()}).first != spelled;
    lock.unlock();
    if (isNews)
        m_offlineCache.keepRealPath(path, spelled);
}

std::string CopyingView::resolveOnServer(sftp::Session& session, const std::string& path) const
{
    if (const std::optional<std::string> parent = m_statCache.plainParentOf(path))
        return joinPath(resolveOnServer(session, *parent), fileNameOf(path));
    const auto known = [&] {
        const std::lock_guard lock(m_mutex);
        return m_realPaths.try_emplace(path, path, -infinity).first->second;
    };
    if (Clock::system().steady() - known().second > realPathSeconds)
        keepRealPath(path, askRealPath(session, origin().pathOnServer(path)).get());
    return known().first;
}

std::string CopyingView::resolveInCache(const std::string& path) const
{
    if (m_offlineCache.isPlainEntry(path))
        return joinPath(resolveInCache(std::string(folderOf(path))), fileNameOf(path));
    return m_offlineCache.realPath(path).value_or(path);
}

std::string CopyingView::resolve(const std::string& path) const
{
    if (isBucket())
        return path;
    return either([&](sftp::Session& session) { return Result<std::string>(resolveOnServer(session, path)); },
                  [&] { return Result<std::string>(resolveInCache(path)); })
        .value_or(path);
}

Result<BytesRead> CopyingView::read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const
{
    const auto online = [&](sftp::Session& session) -> Result<BytesRead> {
        Result<sftp::Attributes> attributes = attributesOf(session, path);
        for (int tries = 1; attributes; ++tries) {
            if (attributes->kind != FileKind::File)
                return BytesRead{0, infoOf(path, *attributes)};
            Result<BytesRead> read = m_reader.read(session, {path, offset, buffer.size()}, *attributes, buffer);
            if (read || tries == 3)
                return read;
            // A read of an object fails if it is uploaded again meanwhile.
            const sftp::Attributes tried = *attributes;
            attributes = statOnServer(session, path);
            if (attributes && attributes->hasSameState(tried))
                return read;
        }
        return failure(attributes.error());
    };
    return either(online, [&] { return m_offlineCache.read(path, offset, buffer); });
}

std::vector<FileBytes> CopyingView::readBatch(std::span<const FileRange> ranges) const
{
    std::vector<FileBytes> answers(ranges.size());
    const auto online = [&](sftp::Session& session) {
        m_reader.readBatch(session, ranges, answers);
        return Result<void>();
    };
    // A range that is left unanswered is read separately later.
    std::ignore = either(online, [] { return Result<void>(); });
    return answers;
}

void CopyingView::expectStats(std::span<const std::string> paths) const
{
    const auto online = [&](sftp::Session& session) {
        std::vector<std::pair<const std::string*, sftp::Session::Pending>> asked;
        for (const std::string& path : paths) {
            if (!m_statCache.find(path, pollBegan) && !m_statCache.renewIfFolderIsStill(path, pollBegan))
                asked.emplace_back(&path, askStat(session, origin().pathOnServer(path)));
        }
        for (auto& [path, reply] : asked) {
            if (const Result<sftp::Attributes> found = sftp::attributesIn(reply.get()))
                m_statCache.note(*path, *found);
        }
        return Result<void>();
    };
    std::ignore = either(online, [] { return Result<void>(); });
}

void CopyingView::expectReads(std::span<const std::string> paths) const
{
    constexpr std::size_t mostBytes = 64 * limits::kibibyte;
    std::vector<FileRange> ranges;
    for (const std::string& path : paths) {
        if (const auto seen = m_statCache.find(path, -infinity); seen && seen->size <= mostBytes)
            ranges.push_back({path, 0, mostBytes});
    }
    if (m_copies.isOn() && ranges.size() > 1)
        readBatch(ranges);
}

Result<DatabaseMarks> CopyingView::marksOf(sftp::Session& session, const std::string& database) const
{
    std::array<FileRange, 3> ranges = rangesOfMarks(database);
    for (FileRange& range : ranges)
        range.path = origin().pathOnServer(range.path);
    Result<DatabaseMarks> marks = DatabaseMarks();
    sftp::fetchAll(session, ranges, [&](std::size_t index, Result<sftp::Fetched> file) {
        if (!file)
            marks = failure(file.error());
        else if (marks)
            marks->at(index) = {std::move(file->bytes), infoOf(database, file->attributes)};
    });
    return marks;
}

Result<LocalDatabase> CopyingView::localDatabase(const std::string& path) const
{
    const std::string database = resolve(path);
    expectRewrites(path);
    expectRewrites(database);
    const auto readMarks = [&] {
        return either([&](sftp::Session& session) { return marksOf(session, database); },
                      [] { return Result<DatabaseMarks>(DatabaseMarks()); });
    };
    for (int tries = 0; tries < 3; ++tries) {
        const Result<DatabaseMarks> before = readMarks();
        beginPoll(false);
        Result<LocalDatabase> copy = copyDatabase(*this, database);
        const Result<DatabaseMarks> after = readMarks();
        if (!before || !after)
            return failure(before ? after.error() : before.error());
        if (!copy || copyIsConsistent(*before, *after))
            return copy;
        m_copies.keep(OfflineCache::keyOfFile(database), {}, {.size = 1});
    }
    return failure("it was being written to throughout three tries to copy it");
}

double CopyingView::LinkClock::steady() const
{
    return Clock::steady() - m_view.m_route->connection().downtime();
}

double CopyingView::LinkClock::wall() const
{
    return m_view.m_hasBeenOnline ? Clock::wall() : m_view.m_offlineCache.asOf().value_or(Clock::wall());
}

LinkStatus CopyingView::status() const
{
    LinkStatus status = m_route->connection().status();
    status.isFromCache = m_didWithoutLink;
    if (status.isFromCache || !m_hasBeenOnline)
        status.asOf = m_offlineCache.asOf();
    return status;
}

bool CopyingView::takeFirstConnection()
{
    return m_didWithoutLink && m_route->connection().status().state == LinkStatus::State::Connected &&
           m_didWithoutLink.exchange(false);
}

void CopyingView::cancelCalls()
{
    m_isCancelled = true;
    m_route->connection().wake();
}

} // namespace stepwatch
