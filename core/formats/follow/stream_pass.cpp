#include "stepwatch/formats/follow/stream_pass.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/series/state_archive.h"

namespace stepwatch {

void StreamPass::advance(std::string_view consumed, bool mayBeKept)
{
    head.bytes.append(consumed.substr(0, sampleBytes - head.bytes.size()));
    tail.bytes.append(consumed.substr(consumed.size() - std::min(consumed.size(), sampleBytes)));
    tail.bytes.erase(0, tail.bytes.size() - std::min(tail.bytes.size(), sampleBytes));
    offset += consumed.size();
    tail.offset = offset - tail.bytes.size();
    checksum = mayBeKept && checksum ? std::optional(checksumOf(consumed, *checksum)) : std::nullopt;
}

void StreamPass::noteHoleIn(std::string_view consumed)
{
    const std::string zeros(suspiciousZeros, '\0');
    if (const std::size_t at = consumed.find(zeros); at != std::string_view::npos)
        hole = {offset + at, zeros};
}

void StreamPass::transfer(StateArchive& archive)
{
    archive(offset, head, tail, hole, checksum, version, parser->contents);
    const bool hasState = archive.value(canGoOnLater());
    if (hasState)
        parser->transfer(archive);
    if (archive.isLoading()) {
        hasOnlyContents = !hasState;
        check = Check();
    }
}

StreamPass::Verdict StreamPass::compareWith(const std::string& path, const FileInfo& info, const ReadContext& context)
{
    Check done = check.value_or(Check());
    if (done.offset == 0 && info.version == version && version != 0)
        return Verdict::Holds;
    if (hasOnlyContents || info.size < offset)
        return Verdict::Differs;
    version = done.offset == 0 || version == info.version ? context.firmVersionOf(info) : 0;
    std::string piece(256 * limits::kibibyte, '\0');
    for (const std::uint64_t end = std::min(offset, done.offset + 16 * context.budget); done.offset < end;) {
        piece.resize(std::min<std::uint64_t>(piece.size(), end - done.offset));
        const auto read = context.storage.read(path, done.offset, piece);
        if (!read || read->count != piece.size())
            return Verdict::Differs;
        done = {done.offset + piece.size(), checksumOf(piece, done.checksum)};
    }
    check = done;
    return done.offset < offset ? Verdict::Open : done.checksum == checksum ? Verdict::Holds : Verdict::Differs;
}

} // namespace stepwatch
