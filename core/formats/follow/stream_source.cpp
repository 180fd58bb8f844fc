#include "stepwatch/formats/follow/stream_source.h"

#include "stepwatch/base/os/memory.h"
#include "stepwatch/base/os/parallel.h"
#include "stepwatch/formats/follow/prepare_snapshots.h"
#include "stepwatch/formats/follow/stream_pass.h"

namespace stepwatch {
namespace {

constexpr std::size_t pieceBytes = 256 * limits::kibibyte;
/// Enough to be worth starting a thread for.
constexpr std::size_t bytesForACore = 2 * limits::mebibyte;
constexpr std::size_t sampleBytes = StreamPass::sampleBytes;
constexpr std::size_t suspiciousZeros = StreamPass::suspiciousZeros;

/// How often the file's start is verified, which needs an extra read. The bytes before an append are checked with every
/// read.
constexpr double headCheckSeconds = 10;

std::size_t trailingZeros(std::string_view bytes)
{
    return bytes.size() - (bytes.find_last_not_of('\0') + 1);
}

struct Piece {
    std::string_view bytes;
    FileInfo info;
    bool followsOn = false; ///< The bytes before this piece are still those that were consumed last.
    bool isLast = false;
};

/// Copying out of the system's cache takes a fifth as long as parsing does.
Result<BytesRead> readOnIdleCores(const Storage& storage, const std::string& path, std::uint64_t offset,
                                  std::span<char> buffer)
{
    if (buffer.size() <= pieceBytes || !storage.isLocal() || BusyCore::idleCores() == 0)
        return storage.read(path, offset, buffer);
    std::vector<Result<BytesRead>> parts((buffer.size() + pieceBytes - 1) / pieceBytes);
    forEachOnIdleCores(parts.size(), [&](std::size_t i) {
        const std::span<char> rest = buffer.subspan(i * pieceBytes);
        parts[i] = storage.read(path, offset + i * pieceBytes, rest.first(std::min(rest.size(), pieceBytes)));
    });
    std::size_t count = 0;
    for (const Result<BytesRead>& part : parts) {
        if (!part || part->info.identity != parts.front()->info.identity)
            return storage.read(path, offset, buffer);
        count += part->count;
        if (part->count < pieceBytes)
            return BytesRead{count, part->info};
    }
    return BytesRead{count, parts.back()->info};
}

class StreamSource : public Source {
public:
    StreamSource(std::string path, ParserFactory makeParser)
        : Source(std::move(path)), m_makeParser(std::move(makeParser))
    {
        m_pass.parser = m_makeParser();
    }

    Contents& contents() override { return (m_outgoing ? m_outgoing : m_pass.parser)->contents; }

    bool isAtRest() const override { return !m_pending && m_pass.hole.bytes.empty() && !m_headIsUnchecked; }

    std::uint64_t exactVersion() const override
    {
        // The handling of an unterminated last line depends on the clock, until the file has been idle for a long time.
        const bool hangsOnTheClock = m_pending || (m_pass.parser->tookTailOnTrust && !m_isLongStill);
        return hangsOnTheClock || m_pass.version != m_info.version ? 0 : m_pass.version;
    }

    bool save(StateArchive& archive) override
    {
        if (m_outgoing || m_pass.check || !m_pass.checksum || readError() ||
            !(m_pass.canGoOnLater() || exactVersion() != 0))
            return false;
        m_pass.transfer(archive);
        return true;
    }

    void restore(StateArchive& archive) override
    {
        StreamPass kept{m_makeParser()};
        kept.transfer(archive);
        m_pass = std::move(kept);
    }

    ReadReport read(const ReadContext& context) override
    {
        const BusyCore busy;
        ReadReport report;
        const Result<void> done = catchUpWithinMemory(context, report);
        std::optional<Error> readError;
        if (!done)
            readError = done.error().prefixed(done.error().code == Error::Code::OutOfMemory ? "" : "cannot read: ");
        if (setReadError(readError))
            report.change = ReadReport::Change::Replaced;
        m_pending = !done || report.more || report.unfinished || m_awaitingZeros || m_tailMayCount;
        return report;
    }

private:
    Result<void> catchUpWithinMemory(const ReadContext& context, ReadReport& report)
    {
        // Trying again is only worth it once the file has shrunk.
        if (m_sizeTooLarge)
            m_info = context.storage.stat(m_path).value_or(m_info);
        try {
            if (!m_sizeTooLarge || m_info.size < *m_sizeTooLarge) {
                m_sizeTooLarge.reset();
                Result<void> done = m_pass.check ? takeUp(context, report) : catchUp(context, report);
                if (report.change != ReadReport::Change::None && !(context.oneOff && report.more))
                    prepareSnapshots(contents());
                return done;
            }
        } catch (const std::bad_alloc&) {
            // Free the parser: it may be halfway through a record, and other runs need its memory.
            m_outgoing.reset();
            m_pass = {m_makeParser()};
            m_sizeTooLarge = m_info.size;
            report = {.change = ReadReport::Change::Replaced};
        }
        return failure(outOfMemory());
    }

    /// Verifies a pass that was restored from the cache against the file.
    Result<void> takeUp(const ReadContext& context, ReadReport& report)
    {
        const FileInfo info = context.storage.stat(m_path).value_or(FileInfo());
        const StreamPass::Verdict verdict = m_pass.compareWith(m_path, info, context);
        if (verdict == StreamPass::Verdict::Open) {
            m_info.modified = info.modified;
            report = {.change = ReadReport::Change::Appended, .more = true};
            return {};
        }
        m_pass.check.reset();
        if (verdict == StreamPass::Verdict::Differs)
            m_pass = {m_makeParser()};
        Result<void> done = catchUp(context, report);
        // The same version does not mean that this user may still read it.
        if (!done || m_info.kind != FileKind::File)
            m_pass = {m_makeParser()};
        report.change = ReadReport::Change::Replaced;
        return done;
    }

    Result<void> catchUp(const ReadContext& context, ReadReport& report)
    {
        thread_local std::string buffer(pieceBytes, '\0');
        Result<Piece> piece = readPiece(context.storage, buffer);
        if (!piece)
            return failure(piece.error());
        const FileInfo before = std::exchange(m_info, piece->info);
        if (m_info.kind != FileKind::File)
            return {};
        if (before.version != m_info.version) {
            m_touchedAt = context.now;
            // Use the file's time only when it is first seen, since the writer's clock may differ.
            m_stillSince = context.now - (before.version == 0 ? std::max(0.0, context.wall - m_info.modified) : 0);
            m_headIsUnchecked = m_pass.offset > sampleBytes;
        }
        m_isLongStill = context.now - m_stillSince >= longStillSeconds;
        if (m_pass.hasOnlyContents && m_info.version == m_pass.version) {
            m_headIsUnchecked = false;
            return {};
        }
        if (m_pass.hasOnlyContents || !piece->followsOn || wasRewritten(context, before)) {
            startOver(m_makeParser(), context.now);
            piece = readPiece(context.storage, buffer);
        }
        const std::uint64_t start = m_pass.offset;
        const bool heldRecord = m_pass.parser->holdsRecord;
        if (auto done = readPieces(std::move(piece), buffer, context, report); !done)
            return done;
        if (!m_outgoing) {
            report.change = m_pass.offset != start || (heldRecord && !m_pass.parser->holdsRecord)
                                ? ReadReport::Change::Appended
                                : ReadReport::Change::None;
        } else if (!report.more && readyToReplace(context)) {
            m_outgoing.reset();
            report.change = ReadReport::Change::Replaced;
        } else {
            // A file that was emptied for good is not worth trying again several times a second.
            report.unfinished = context.now - m_touchedAt < settleSeconds;
        }
        return {};
    }

    /// An append moves a file's time just before its size, so for an instant it looks like an edit.
    bool hasGrownSinceRead(const Storage& storage) const
    {
        return storage.stat(m_path).value_or(m_info).size > m_info.size;
    }

    /// Whether the file was rewritten, given that the last bytes read are unchanged.
    bool wasRewritten(const ReadContext& context, const FileInfo& before)
    {
        const auto differs = [&](const StreamPass::ByteSample& sample) {
            if (sample.bytes.empty())
                return false;
            std::string now(sample.bytes.size(), '\0');
            const auto read = context.storage.read(m_path, sample.offset, now);
            return read && read->info.kind == FileKind::File && (read->count != now.size() || now != sample.bytes);
        };
        // A new version of the same size cannot be an append, and a small edit may lie before the last bytes.
        const bool editedInPlace = before.version != m_info.version && m_info.size == before.size &&
                                   m_info.size == m_readUpTo && m_pass.offset > 2 * sampleBytes;
        const bool looksAppended = m_info.identity == before.identity && m_info.size >= before.size &&
                                   (m_info.size > before.size || m_info.version == before.version);
        const bool checksHead =
            m_headIsUnchecked && (!looksAppended || context.now - m_headCheckedAt >= headCheckSeconds);
        if (checksHead || m_pass.offset == 0) {
            m_headIsUnchecked = false;
            m_headCheckedAt = context.now;
        }
        return (editedInPlace && !hasGrownSinceRead(context.storage)) || (checksHead && differs(m_pass.head)) ||
               differs(m_pass.hole);
    }

    void startOver(std::unique_ptr<StreamParser> parser, double now)
    {
        if (!m_outgoing) {
            m_outgoing = std::move(m_pass.parser);
            m_outgoingLength = m_pass.offset;
            m_rewrittenAt = now;
        }
        m_pass = {std::move(parser)};
    }

    bool readyToReplace(const ReadContext& context) const
    {
        const bool waitedEnough = context.oneOff || context.now - m_rewrittenAt >= settleSeconds / 2;
        return m_pass.offset >= m_outgoingLength || (waitedEnough && m_pass.parser->contents.hasData());
    }

    /// Whether only zeros follow `offset`, judged by the next piece and the last bytes, since an unwritten tail can be
    /// huge.
    bool onlyZerosFrom(const Storage& storage, std::uint64_t offset) const
    {
        const auto areZeros = [&](std::uint64_t start, std::size_t length) {
            std::string bytes(length, '\0');
            return storage.read(m_path, start, bytes) && trailingZeros(bytes) == length;
        };
        return m_info.size >= suspiciousZeros && areZeros(m_info.size - suspiciousZeros, suspiciousZeros) &&
               areZeros(offset, pieceBytes);
    }

    /// Reads what follows the consumed bytes. The same read also returns the last of those, and the file's version.
    Result<Piece> readPiece(const Storage& storage, std::string& buffer) const
    {
        const StreamPass::ByteSample& tail = m_pass.tail;
        return readOnIdleCores(storage, m_path, tail.offset, buffer).map([&](const BytesRead& read) {
            std::string_view bytes(buffer.data(), read.count);
            const bool followsOn = skipPrefix(bytes, tail.bytes);
            return Piece{bytes, read.info, followsOn, read.count < buffer.size()};
        });
    }

    Result<void> readPieces(Result<Piece> piece, std::string& usualBuffer, const ReadContext& context,
                            ReadReport& report)
    {
        std::string largeBuffer = std::exchange(m_largeBuffer, {});
        // If the bytes before a piece have changed, a rewrite is under way, and the next read handles it.
        for (std::size_t spent = 0; piece && piece->followsOn;) {
            // Skip the check for a live run's few new lines, which are not what used up the memory.
            if (!piece->isLast || m_pass.offset == 0)
                requireSpareMemory();
            const std::size_t bufferBytes = std::max(usualBuffer.size(), largeBuffer.size());
            std::string_view bytes = piece->bytes;
            bool atEnd = piece->isLast;
            const std::size_t zeros = trailingZeros(bytes);
            const bool unwritten =
                zeros >= suspiciousZeros && (atEnd || onlyZerosFrom(context.storage, m_pass.offset + bytes.size()));
            m_awaitingZeros = unwritten || (atEnd && zeros > 1);
            m_readUpTo = m_pass.offset + bytes.size();
            if (unwritten) {
                bytes.remove_suffix(zeros);
                atEnd = true;
            }
            const bool hasOneVersion = m_pass.offset == 0 || m_pass.version == piece->info.version;
            m_pass.version = hasOneVersion ? context.firmVersionOf(piece->info) : 0;
            const std::size_t used = parse(bytes, atEnd, context, report);
            spent += used;
            if (m_pass.parser->successor || m_pass.parser->mustStartOver)
                startOver(m_pass.parser->successor ? std::move(m_pass.parser->successor) : m_makeParser(), context.now);
            else if (atEnd)
                return {};
            else if (used == 0)
                largeBuffer.assign(std::min(4 * bufferBytes, limits::recordBytes + limits::mebibyte + bufferBytes / 8),
                                   '\0');
            const std::size_t idle = BusyCore::idleCores();
            const std::size_t wanted = std::min<std::uint64_t>(
                std::max(m_pass.parser->wantedBytes, idle == 0 ? 0 : (idle + 1) * bytesForACore),
                m_info.size - std::min(m_info.size, m_pass.offset));
            if (wanted > 2 * std::max(usualBuffer.size(), largeBuffer.size()))
                largeBuffer.assign(wanted + 2 * sampleBytes, '\0');
            if (spent >= context.budget) {
                m_largeBuffer = std::move(largeBuffer);
                break;
            }
            piece = readPiece(context.storage, largeBuffer.empty() ? usualBuffer : largeBuffer);
        }
        report.more = piece.has_value();
        return piece ? Result<void>() : failure(piece.error());
    }

    std::size_t parse(std::string_view bytes, bool atEnd, const ReadContext& context, ReadReport& report)
    {
        StreamParser& parser = *m_pass.parser;
        parser.wantsWhole = context.wantsWhole;
        const std::size_t problemsBefore = parser.contents.problems.size();
        std::size_t used = parser.consume(bytes);
        m_tailMayCount = false;
        if (atEnd && (used < bytes.size() || parser.holdsRecord) && !parser.successor && !parser.mustStartOver) {
            const bool settled = context.oneOff || context.now - m_touchedAt >= settleSeconds;
            used += parser.consumeTail(
                bytes.substr(used),
                m_awaitingZeros ? IdleState() : IdleState{settled || m_isLongStill, m_isLongStill, context.oneOff});
            report.unfinished = (used < bytes.size() || parser.holdsRecord) && !settled;
            m_tailMayCount = used < bytes.size() && !m_isLongStill;
        }
        // Binary records contain real zeros, from their first bytes on. In text, zeros are always suspect.
        const std::string_view start = m_pass.offset == 0 ? bytes : std::string_view(m_pass.head.bytes);
        const bool isText = start.substr(0, 2 * suspiciousZeros).find('\0') == std::string_view::npos;
        if (isText || parser.contents.problems.size() != problemsBefore || parser.watchesForHoles)
            m_pass.noteHoleIn(bytes.substr(0, used));
        m_pass.advance(bytes.substr(0, used), context.mayBeKept);
        return used;
    }

    ParserFactory m_makeParser;
    StreamPass m_pass;
    /// The old parser, whose contents are shown while a rewritten file is read again.
    std::unique_ptr<StreamParser> m_outgoing;
    std::uint64_t m_outgoingLength = 0;
    std::uint64_t m_readUpTo = 0;
    std::string m_largeBuffer;                   ///< Kept from one read to the next while there is more.
    std::optional<std::uint64_t> m_sizeTooLarge; ///< The size at which memory ran out.
    double m_rewrittenAt = 0;
    double m_touchedAt = 0;
    double m_stillSince = 0;
    double m_headCheckedAt = 0;
    bool m_headIsUnchecked = false;
    bool m_isLongStill = false;
    bool m_tailMayCount = false; ///< The unterminated tail may be read once the file has been idle for a long time.
    bool m_pending = true;
    bool m_awaitingZeros = false;
};

} // namespace

std::unique_ptr<Source> followStream(std::string path, ParserFactory makeParser)
{
    return std::make_unique<StreamSource>(std::move(path), std::move(makeParser));
}

} // namespace stepwatch
