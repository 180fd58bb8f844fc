#pragma once

#include "stepwatch/storage/remote/sftp_session.h"

#include <deque>

/// File operations over SFTP, in as few round trips as the protocol allows. Paths are in the server's form.
namespace stepwatch::sftp {

/// The largest read that every server accepts.
constexpr std::size_t pieceBytes = 32768;

Session::Pending askStat(Session& session, const std::string& path);
/// Extracts the attributes from a reply to `askStat`. A missing path is not an error.
Result<Attributes> attributesIn(const Reply& reply);

/// Gets a path's attributes, and waits for the reply. It follows a link if `mayFollowLink` agrees, and otherwise fails.
Result<Attributes> statOf(Session& session, const std::string& path);

Session::Pending askRealPath(Session& session, const std::string& path);
std::optional<std::string> realPathIn(const Reply& reply);

/// Lists a folder. Links are followed if `mayFollowLink` agrees. A name that could lead out of the folder is skipped.
Result<std::vector<Name>> listFolder(Session& session, const std::string& path, std::size_t expectedCount);

/// An open remote file. Sending requests is separate from waiting for replies, so that several files can share round
/// trips.
class OpenFile {
public:
    OpenFile(Session& session, const std::string& path);
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile();

    /// Requests a range, after waiting for the file to open. Ranges are received in the order of the requests.
    void askFor(std::uint64_t offset, std::uint64_t length);

    /// The open file's attributes, from just before the first range was read. If that range starts at offset 0, this
    /// fails for a link that may not be followed.
    Result<Attributes> attributes();

    /// Receives the next range piece by piece, cut to the size that `attributes` gave. `take` returns false to stop.
    Result<void> receive(const std::function<bool(std::string_view)>& take);
    Result<std::string> receive();

private:
    struct Range {
        std::uint64_t offset = 0;
        std::uint64_t end = 0;
        std::uint64_t askedUpTo = 0;
        std::deque<Session::Pending> pieces = {};
    };

    bool isOpen();
    void keepAsking(Range& range);

    Session& m_session;
    std::string m_path;
    Session::Pending m_opening;
    std::optional<Reply> m_opened;
    std::optional<Session::Pending> m_linkStat;
    std::optional<Session::Pending> m_stat;
    std::optional<Result<Attributes>> m_attributes;
    std::deque<Range> m_ranges;
};

struct Fetched {
    Attributes attributes;
    std::string bytes;
};

Result<Fetched> fetch(Session& session, const FileRange& range);

/// Calls `take` for each range in turn, with hundreds of files in flight.
void fetchAll(Session& session, std::span<const FileRange> ranges,
              const std::function<void(std::size_t index, Result<Fetched>)>& take);

/// Writes `bytes` under a hidden name, then renames that to `path` if `mayReplace` agrees. `mayReplace` receives the
/// start of the present file. Creates missing folders, and keeps the file's mode.
Result<bool> replaceFile(Session& session, const std::string& path, std::string_view bytes,
                         const std::function<bool(const Fetched& present)>& mayReplace);

} // namespace stepwatch::sftp
