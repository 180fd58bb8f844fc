#include "stepwatch/storage/remote/sftp_files.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>

namespace stepwatch::sftp {
namespace {

/// Twice ssh's own window. More would only make other requests queue behind it.
constexpr std::size_t piecesInFlight = 128;
/// The number of names that OpenSSH and rclone send in each reply.
constexpr std::size_t namesEachReply = 100;

enum OpenFlags : std::uint32_t { ForReading = 1, ForWriting = 2, Creating = 8, Exclusive = 32 };

constexpr std::uint32_t noAttributes = 0;
constexpr std::uint32_t modeAttribute = 4;

bool isPlainName(std::string_view name)
{
    return !isOneOf(name, {"", ".", ".."}) && name.size() <= limits::nameBytes &&
           name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

void closeHandle(Session& session, const std::string& handle)
{
    session.ask(Request{Ask::Close}.text(handle));
}

Result<std::vector<Name>> readAllNames(Session& session, const std::string& handle, std::size_t expectedCount)
{
    std::vector<Name> names;
    std::size_t seen = 0;
    // Send enough requests to get the end-of-listing reply too.
    for (std::size_t wave = std::min<std::size_t>((expectedCount + 1) / namesEachReply + 2, 256);;
         wave = std::clamp<std::size_t>(4 * wave, 16, 256)) {
        std::vector<Session::Pending> replies;
        for (std::size_t i = 0; i < wave; ++i)
            replies.push_back(session.ask(Request{Ask::ReadFolder}.text(handle)));
        for (Session::Pending& pending : replies) {
            Reply reply = pending.get();
            if (reply.says(Reply::EndOfFile) || (reply.type == Reply::Type::Names && reply.names.empty()))
                return names;
            if (reply.type != Reply::Type::Names)
                return failure(reply.error());
            if (seen += reply.names.size(); seen > limits::namesPerRemoteFolder)
                return failure("it has over " + groupedNumber(limits::namesPerRemoteFolder) +
                               " names, which is the limit");
            std::erase_if(reply.names, [](const Name& entry) { return !isPlainName(entry.name); });
            std::ranges::move(reply.names, std::back_inserter(names));
        }
    }
}

Session::Pending askLinkStat(Session& session, const std::string& path)
{
    return session.ask(Request{Ask::StatLink}.text(path));
}

/// Whether `path` may be followed; true for anything that is not a link. `target` has the attributes of the link's
/// target. Only a link whose owner differs from its target's costs round trips.
bool isSafeLink(Session& session, const std::string& path, const Attributes& link, const Attributes& target)
{
    if (!link.isLink || target.kind == FileKind::Missing || link.permissions.user == target.permissions.user)
        return true;
    const auto permissionsOf = [&](const std::string& part) {
        return askStat(session, part).get().attributes.permissions;
    };
    // A session starts in the user's home folder, whose owner is the only way to learn the user's id.
    const std::uint32_t user = permissionsOf(".").user;
    const std::optional<std::string> real = realPathIn(askRealPath(session, path).get());
    return real && mayFollowLink(user, link.permissions, *real, permissionsOf);
}

void followLinks(Session& session, const std::string& folder, std::vector<Name>& names)
{
    std::vector<std::pair<Name*, Session::Pending>> links;
    for (Name& entry : names) {
        if (entry.attributes.isLink)
            links.emplace_back(&entry, askStat(session, joinPath(folder, entry.name)));
    }
    for (auto& [entry, target] : links) {
        // Reading a link that cannot be followed reports the reason, so it must not look like an empty file.
        const Result<Attributes> found = attributesIn(target.get());
        const bool isFollowed = found && isSafeLink(session, joinPath(folder, entry->name), entry->attributes, *found);
        entry->attributes = isFollowed ? *found : Attributes{.kind = FileKind::File, .size = 1};
        entry->attributes.isLink = true;
    }
}

Result<Fetched> receiveFetched(OpenFile& file)
{
    const Result<Attributes> attributes = file.attributes();
    if (!attributes || attributes->kind != FileKind::File)
        return attributes.map([](const Attributes& found) { return Fetched{found, {}}; });
    return file.receive().map([&](std::string bytes) { return Fetched{*attributes, std::move(bytes)}; });
}

/// Takes as many of a session's handles as are spare, and at least one.
class HandleShare {
public:
    HandleShare(Session& session, std::size_t wanted) : m_session(session)
    {
        session.spareHandles.acquire();
        while (m_count < wanted && session.spareHandles.try_acquire())
            ++m_count;
    }

    HandleShare(const HandleShare&) = delete;
    HandleShare& operator=(const HandleShare&) = delete;

    ~HandleShare() { m_session.spareHandles.release(static_cast<std::ptrdiff_t>(m_count)); }

    std::size_t count() const { return m_count; }

private:
    Session& m_session;
    std::size_t m_count = 1;
};

Reply createFile(Session& session, const std::string& path)
{
    const auto create = [&] {
        return session.ask(Request{Ask::Open}.text(path).word(ForWriting | Creating | Exclusive).word(noAttributes))
            .get();
    };
    Reply opened = create();
    if (!opened.says(Reply::NoSuchFile))
        return opened;
    // Requests for existing folders just fail, and the server handles the requests in order.
    std::vector<Session::Pending> made;
    for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1))
        made.push_back(session.ask(Request{Ask::MakeFolder}.text(path.substr(0, end)).word(noAttributes)));
    for (Session::Pending& folder : made)
        folder.get();
    return create();
}

Result<void> allOk(std::vector<Session::Pending> replies)
{
    for (Session::Pending& pending : replies) {
        if (const Reply reply = pending.get(); !reply.says(Reply::Ok))
            return failure(reply.error());
    }
    return {};
}

Result<bool> renameInto(Session& session, const std::string& from, const std::string& to, bool targetExists)
{
    const std::string replacingRename = "posix-rename@openssh.com";
    if (targetExists && !session.offers(replacingRename))
        return failure("the server cannot replace a file atomically");
    // The protocol's own rename never replaces, so of two who create the file only one succeeds.
    const Reply renamed = session
                              .ask((targetExists ? Request{Ask::Extended}.text(replacingRename) : Request{Ask::Rename})
                                       .text(from)
                                       .text(to))
                              .get();
    if (renamed.says(Reply::Ok))
        return true;
    if (!targetExists && askStat(session, to).get().type == Reply::Type::Attributes)
        return false;
    return failure(renamed.error());
}

} // namespace

Session::Pending askStat(Session& session, const std::string& path)
{
    return session.ask(Request{Ask::Stat}.text(path));
}

Result<Attributes> attributesIn(const Reply& reply)
{
    if (reply.type == Reply::Type::Attributes || reply.says(Reply::NoSuchFile))
        return reply.attributes;
    return failure(reply.error());
}

Result<Attributes> statOf(Session& session, const std::string& path)
{
    Result<Attributes> own = attributesIn(askLinkStat(session, path).get());
    if (!own || !own->isLink)
        return own;
    Result<Attributes> target = attributesIn(askStat(session, path).get());
    return !target || isSafeLink(session, path, *own, *target) ? target : failure(refusedLink());
}

Session::Pending askRealPath(Session& session, const std::string& path)
{
    return session.ask(Request{Ask::RealPath}.text(path));
}

std::optional<std::string> realPathIn(const Reply& reply)
{
    if (reply.type != Reply::Type::Names || reply.names.size() != 1 || !reply.names[0].name.starts_with('/'))
        return std::nullopt;
    return reply.names[0].name;
}

Result<std::vector<Name>> listFolder(Session& session, const std::string& path, std::size_t expectedCount)
{
    const Reply opened = session.ask(Request{Ask::OpenFolder}.text(path)).get();
    if (opened.type != Reply::Type::Handle)
        return failure(opened.error());
    Result<std::vector<Name>> names = readAllNames(session, opened.text, expectedCount);
    closeHandle(session, opened.text);
    session.flush();
    if (names)
        followLinks(session, path, *names);
    return names;
}

OpenFile::OpenFile(Session& session, const std::string& path)
    : m_session(session), m_path(path),
      m_opening(session.ask(Request{Ask::Open}.text(path).word(ForReading).word(noAttributes)))
{}

OpenFile::~OpenFile()
{
    try {
        if (isOpen())
            closeHandle(m_session, m_opened.value_or(Reply()).text);
        m_session.flush();
    } catch (const std::bad_alloc&) {
        // End the session, or the server would keep the file open for ever.
        m_session.lose();
    }
}

bool OpenFile::isOpen()
{
    if (!m_opened)
        m_opened = m_opening.get();
    return m_opened->type == Reply::Type::Handle;
}

void OpenFile::askFor(std::uint64_t offset, std::uint64_t length)
{
    if (!isOpen())
        return;
    if (!m_stat && offset == 0 && !m_session.hasStore())
        m_linkStat = askLinkStat(m_session, m_path);
    if (!m_stat)
        m_stat = m_session.ask(Request{Ask::StatHandle}.text(m_opened.value_or(Reply()).text));
    keepAsking(m_ranges.emplace_back(Range{offset, offset + length, offset}));
}

void OpenFile::keepAsking(Range& range)
{
    while (m_opened && range.askedUpTo < range.end && range.pieces.size() < piecesInFlight) {
        const auto length =
            static_cast<std::uint32_t>(std::min<std::uint64_t>(pieceBytes, range.end - range.askedUpTo));
        range.pieces.push_back(
            m_session.ask(Request{Ask::Read}.text(m_opened->text).offset(range.askedUpTo).word(length)));
        range.askedUpTo += length;
    }
}

Result<Attributes> OpenFile::attributes()
{
    if (m_attributes)
        return *m_attributes;
    m_attributes = attributesIn(m_stat ? m_stat->get() : m_opened.value_or(Reply()));
    if (m_linkStat && *m_attributes && !isSafeLink(m_session, m_path, m_linkStat->get().attributes, **m_attributes))
        m_attributes = failure(refusedLink());
    return *m_attributes;
}

Result<void> OpenFile::receive(const std::function<bool(std::string_view)>& take)
{
    const Result<Attributes> state = attributes();
    if (!state || m_ranges.empty())
        return state.map([](const Attributes&) {});
    Range range = std::move(m_ranges.front());
    m_ranges.pop_front();
    range.end = std::min(range.end, state->size);
    while (range.offset < range.end) {
        keepAsking(range);
        const Reply reply = range.pieces.front().get();
        range.pieces.pop_front();
        if (reply.says(Reply::EndOfFile) || (reply.type == Reply::Type::Data && reply.text.empty()))
            break;
        if (reply.type != Reply::Type::Data || reply.text.size() > pieceBytes)
            return failure(reply.error());
        const std::string_view piece = std::string_view(reply.text).substr(0, range.end - range.offset);
        if (!take(piece))
            break;
        range.offset += piece.size();
        // A server may answer with less than it was asked for, and then the later pieces do not follow on.
        if (piece.size() < pieceBytes) {
            range.pieces.clear();
            range.askedUpTo = range.offset;
        }
    }
    return {};
}

Result<std::string> OpenFile::receive()
{
    std::string bytes;
    const auto append = [&](std::string_view piece) {
        bytes += piece;
        return true;
    };
    return receive(append).map([&] { return std::move(bytes); });
}

Result<Fetched> fetch(Session& session, const FileRange& range)
{
    OpenFile file(session, range.path);
    file.askFor(range.offset, range.length);
    return receiveFetched(file);
}

void fetchAll(Session& session, std::span<const FileRange> ranges,
              const std::function<void(std::size_t, Result<Fetched>)>& take)
{
    for (std::size_t first = 0; first < ranges.size();) {
        const HandleShare share(session, ranges.size() - first);
        std::deque<OpenFile> files;
        for (const FileRange& range : ranges.subspan(first, share.count()))
            files.emplace_back(session, range.path);
        for (std::size_t i = 0; i < files.size(); ++i)
            files[i].askFor(ranges[first + i].offset, ranges[first + i].length);
        for (OpenFile& file : files)
            take(first++, receiveFetched(file));
    }
}

Result<bool> replaceFile(Session& session, const std::string& path, std::string_view bytes,
                         const std::function<bool(const Fetched&)>& mayReplace)
{
    const std::string folder(folderOf(path));
    const std::array above{folder, std::string(folderOf(folder))};
    std::array links{askLinkStat(session, above[0]), askLinkStat(session, above[1])};
    Session::Pending replacedFile = askLinkStat(session, path);
    for (std::size_t i = 0; i < above.size(); ++i) {
        if (const Attributes link = links.at(i).get().attributes;
            link.isLink && !isSafeLink(session, above.at(i), link, askStat(session, above.at(i)).get().attributes))
            return failure(std::string(fileNameOf(above.at(i))) + " is another user's link");
    }
    const std::string temporaryPath = temporaryPathBeside(path);
    const Reply opened = createFile(session, temporaryPath);
    if (opened.type != Reply::Type::Handle)
        return failure(opened.error());
    // Not every file system has modes, so its answer is not awaited.
    if (const Attributes old = replacedFile.get().attributes; old.kind == FileKind::File && !old.isLink)
        session.ask(
            Request{Ask::SetHandleAttributes}.text(opened.text).word(modeAttribute).word(old.permissions.mode & 0777U));
    std::vector<Session::Pending> writes;
    for (std::size_t offset = 0; offset < bytes.size(); offset += pieceBytes)
        writes.push_back(
            session.ask(Request{Ask::Write}.text(opened.text).offset(offset).text(bytes.substr(offset, pieceBytes))));
    // Not every file system can sync, so the reply is not awaited.
    if (const std::string sync = "fsync@openssh.com"; session.offers(sync))
        session.ask(Request{Ask::Extended}.text(sync).text(opened.text));
    writes.push_back(session.ask(Request{Ask::Close}.text(opened.text)));
    const Result<Fetched> present = fetch(session, {path, 0, pieceBytes});
    Result<bool> replaced =
        allOk(std::move(writes)).and_then([&] { return present; }).and_then([&](const Fetched& file) {
            return mayReplace(file)
                       ? renameInto(session, temporaryPath, path, file.attributes.kind != FileKind::Missing)
                       : false;
        });
    if (!replaced.value_or(false))
        session.ask(Request{Ask::Remove}.text(temporaryPath)).get();
    return replaced;
}

} // namespace stepwatch::sftp
