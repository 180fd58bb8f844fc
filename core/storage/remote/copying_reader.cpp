#include "stepwatch/storage/remote/copying_reader.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/storage/remote/offline_cache.h"
#include "stepwatch/storage/remote/remote_storage.h"

namespace stepwatch {
namespace {

/// How much of a file is read to detect its format. Read-ahead starts only for a reader that goes further.
constexpr std::uint64_t firstReadBytes = 64 * limits::kibibyte;

/// The end of a fetch that starts at `from`, for a read up to `end` by a reader that has read `hadBytes` sequentially.
std::uint64_t endOfFetch(std::uint64_t from, std::uint64_t end, std::uint64_t size, std::uint64_t hadBytes,
                         std::uint64_t mostAhead)
{
    const std::uint64_t ahead = std::min(3 * hadBytes + 4 * limits::mebibyte, mostAhead);
    // Ask for one piece past the known size, to get what has been appended since.
    return std::min(end <= firstReadBytes ? firstReadBytes : std::max(end, from + ahead), size + sftp::pieceBytes);
}

/// A short read must not pass for the end of this version of the file.
BytesRead honestly(BytesRead read, const FileRange& range)
{
    if (const std::uint64_t end = range.offset + read.count; read.count < range.length && end < read.info.size) {
        read.info.size = end;
        read.info.version ^= 1U;
    }
    return read;
}

} // namespace

Result<BytesRead> CopyingReader::read(sftp::Session& session, const FileRange& range, sftp::Attributes attributes,
                                      std::span<char> buffer) const
{
    const std::string& path = range.path;
    if (range.offset >= attributes.size && attributes.size > 0)
        return BytesRead{0, m_statCache.infoFor(path, attributes)};
    const auto end = [&] { return std::min(range.offset + range.length, attributes.size); };
    std::optional<Copy> copy =
        end() <= m_copies.longestCopy() ? m_copies.open(OfflineCache::keyOfFile(path), true) : std::nullopt;
    const auto readCopy = [&] {
        const std::uint64_t checked = std::max(copy->original().checkedTo, range.offset) - range.offset;
        const std::size_t count =
            copy->read(range.offset, buffer.first(std::min<std::uint64_t>(buffer.size(), checked)));
        return honestly({count, m_statCache.infoFor(path, attributes)}, range);
    };
    // The loop repeats only for a file that changes meanwhile.
    for (int tries = 0; copy && tries < 4; ++tries) {
        if (copy->original().covers(m_statCache.versionForCopies(path, attributes), range.offset, end()))
            return readCopy();
        // A reader this far past the copy's end has read the earlier bytes already.
        if (range.offset > copy->length() + limits::mebibyte)
            break;
        const auto found = fetchInto(*copy, session, range, attributes);
        if (!found)
            return failure(found.error());
        if (!found->has_value())
            break;
        attributes = found->value_or(attributes);
        if (attributes.kind != FileKind::File)
            return BytesRead{0, m_statCache.infoFor(path, attributes)};
        // A read from the start may be of the whole file, and must not mix two versions. Any other reader has read
        // earlier bytes, and detects the changed version itself.
        if (range.offset > 0)
            return readCopy();
    }
    return readWithoutCopy(session, range, attributes, buffer);
}

Result<std::optional<sftp::Attributes>> CopyingReader::fetchInto(Copy& copy, sftp::Session& session,
                                                                 const FileRange& range,
                                                                 const sftp::Attributes& expected) const
{
    const std::string& path = range.path;
    const Copy::Original before = copy.original();
    const std::uint64_t version = m_statCache.versionForCopies(path, expected);
    const bool isSettled = version == infoOf(path, expected).version;
    const bool goesOn = before.covers(version, range.offset, range.offset) && (range.offset > 0 || isSettled);
    const std::uint64_t from = goesOn ? before.checkedTo : std::min(range.offset, copy.length());
    const std::uint64_t end = std::min(range.offset + range.length, expected.size);
    // A spot check is a small read inside the copy, such as a reader verifying that a log's start is unchanged.
    const bool isSpotCheck = !goesOn && end < copy.length() && copy.length() > firstReadBytes;
    const std::uint64_t to = isSpotCheck ? end
                                         : endOfFetch(from, end, expected.size, goesOn ? from - before.checkedFrom : 0,
                                                      32 * limits::mebibyte);
    if (to > copy.length() && !copy.hasRoomFor(to - copy.length()))
        return std::nullopt;
    sftp::OpenFile file(session, m_route.pathOnServer(path));
    file.askFor(from, std::max(from, to) - from);
    const Result<sftp::Attributes> found = file.attributes();
    if (!found)
        return failure(found.error());
    m_statCache.note(path, *found);
    if (found->kind != FileKind::File)
        return *found;

    Copy::Original now = before;
    now.version = m_statCache.versionForCopies(path, *found);
    now.checkedTo = std::min(from, found->size);
    now.checkedFrom = before.covers(now.version, from, from) ? before.checkedFrom : now.checkedTo;
    bool isWritten = copy.length() <= found->size || copy.truncate(found->size);
    const Result<void> received = file.receive([&](std::string_view piece) {
        isWritten = isWritten && copy.put(now.checkedTo, piece);
        now.checkedTo += isWritten ? piece.size() : 0;
        return isWritten;
    });
    if (now.checkedTo == copy.length()) {
        now.size = found->size;
        now.modified = found->modified;
    }
    // Save what has arrived, even if the connection was then lost.
    isWritten = m_copies.save(copy, now) && isWritten;
    return received.map([&] { return isWritten ? std::optional(*found) : std::nullopt; });
}

Result<BytesRead> CopyingReader::readWithoutCopy(sftp::Session& session, const FileRange& range,
                                                 const sftp::Attributes& expected, std::span<char> buffer) const
{
    struct Stretch {
        std::string path;
        FileInfo info;
        std::uint64_t version = 0; ///< The version from `versionForCopies`.
        std::uint64_t offset = 0;
        std::string bytes;
    };

    thread_local Stretch last;
    const std::uint64_t end = std::min(range.offset + range.length, expected.size);
    if (last.path != range.path || last.version != m_statCache.versionForCopies(range.path, expected) ||
        range.offset < last.offset || end > last.offset + last.bytes.size() || m_statCache.isRewritten(range.path)) {
        const std::uint64_t fetchEnd = endOfFetch(range.offset, end, expected.size, range.offset, 8 * limits::mebibyte);
        Result<sftp::Fetched> file =
            fetch(session, {m_route.pathOnServer(range.path), range.offset, fetchEnd - range.offset});
        if (!file)
            return failure(file.error());
        m_statCache.note(range.path, file->attributes);
        last = {range.path, m_statCache.infoFor(range.path, file->attributes),
                m_statCache.versionForCopies(range.path, file->attributes), range.offset, std::move(file->bytes)};
    }
    return honestly({last.bytes.copy(buffer.data(), buffer.size(), range.offset - last.offset), last.info}, range);
}

void CopyingReader::readBatch(sftp::Session& session, std::span<const FileRange> ranges,
                              std::span<FileBytes> answers) const
{
    std::vector<std::size_t> missing;
    std::vector<FileRange> toFetch;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const auto& [path, offset, length] = ranges[i];
        const std::optional<sftp::Attributes> seen = m_statCache.find(path, -infinity);
        // Opening a FIFO would hang the server.
        if (answers[i].info.kind == FileKind::File || (seen && seen->kind != FileKind::File))
            continue;
        const std::optional<Copy> copy = m_copies.open(OfflineCache::keyOfFile(path), false);
        if (seen && copy &&
            copy->original().covers(m_statCache.versionForCopies(path, *seen), offset,
                                    std::min(offset + length, seen->size))) {
            answers[i] = {copy->text(offset, std::min<std::uint64_t>(length, seen->size)),
                          m_statCache.infoFor(path, *seen)};
            continue;
        }
        missing.push_back(i);
        toFetch.push_back({m_route.pathOnServer(path), offset,
                           seen ? std::min<std::uint64_t>(length, seen->size + limits::kibibyte) : length});
    }
    sftp::fetchAll(session, toFetch, [&](std::size_t index, Result<sftp::Fetched> file) {
        const FileRange& range = ranges[missing[index]];
        if (!file || file->attributes.kind != FileKind::File)
            return;
        m_statCache.note(range.path, file->attributes);
        if (const sftp::Attributes& found = file->attributes; range.offset == 0 && file->bytes.size() == found.size)
            m_copies.keep(OfflineCache::keyOfFile(range.path), file->bytes,
                          {found.size, found.modified, m_statCache.versionForCopies(range.path, found), 0, found.size});
        answers[missing[index]] = {std::move(file->bytes), m_statCache.infoFor(range.path, file->attributes)};
    });
}

} // namespace stepwatch
