#pragma once

#include "stepwatch/storage/remote/sftp_session.h"

#include <deque>

/// What is done with files, in as few round trips as the protocol allows. Paths are the server's own.
namespace stepwatch::sftp {

/// What every server takes in one read.
constexpr std::size_t pieceBytes = 32768;

Session::Pending askStat(Session& session, const std::string& path);
/// A missing path is no error.
Result<Attributes> attributesIn(const Reply& reply);

/// Waits for the answer. It follows a link if `mayFollowLink` agrees, and otherwise fails.
Result<Attributes> statOf(Session& session, const std::string& path);

Session::Pending askRealPath(Session& session, const std::string& path);
std::optional<std::string> realPathIn(const Reply& reply);

/// Links are followed if `mayFollowLink` agrees. A name that could lead out of the folder is left out.
Result<std::vector<Name>> listFolder(Session& session, const std::string& path, std::size_t expectedCount);

/// One opening of a file. Each call but the waits only asks, so that several files can share their round trips.
class OpenFile {
public:
    OpenFile(Session& session, const std::string& path);
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile();

    /// Waits for the opening. Ranges are answered in the order in which they were asked for.
    void askFor(std::uint64_t offset, std::uint64_t length);

    /// Of the open file, from just before the first range was read. If that range is the file's start, it fails for a
    /// link that may not be followed.
    Result<Attributes> attributes();

    /// The next range, piece by piece, cut to the size that `attributes` gave. `take` returns false to stop.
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

/// Writes `bytes` under a hidden name, and renames that to `path` if `mayReplace` then agrees. It is given the start
/// of what is there now. Makes missing folders, and keeps the mode.
Result<bool> replaceFile(Session& session, const std::string& path, std::string_view bytes,
                         const std::function<bool(const Fetched& present)>& mayReplace);

} // namespace stepwatch::sftp
