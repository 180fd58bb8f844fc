#include "stepwatch/formats/follow/line_parser.h"

#include "stepwatch/formats/follow/bulk_row_parser.h"
#include "stepwatch/series/state_archive.h"

#include <fmt/format.h>

#include <algorithm>

namespace stepwatch {

void LineParser::complain(std::string_view cause, Error::Code code)
{
    if (contents.problems.size() <= limits::problemsPerFile)
        contents.complain(fmt::format("line {}{}{}", m_lineNumber, code == Error::Code::AtColumn ? ", " : ": ", cause));
}

std::size_t LineParser::findUnit(std::string_view bytes, std::string_view unit, std::size_t from) const
{
    if (unitBytes() == 1)
        return bytes.find(unit.front(), from);
    std::size_t at = bytes.find(unit, from);
    while (at != std::string_view::npos && (at - from) % unitBytes() != 0)
        at = bytes.find(unit, at + 1);
    return at;
}

void LineParser::finishLine(std::string_view bytes)
{
    const bool wasDiscarding = std::exchange(m_discarding, false);
    if (wasDiscarding || bytes.size() > limits::recordBytes)
        return;
    // In a single-byte or UTF-8 file only the names need decoding, and each of them only once.
    if (unitBytes() > 1)
        readLine(m_encoding.decoded(bytes));
    else
        readLine(bytes);
}

std::size_t LineParser::consume(std::string_view bytes)
{
    const std::size_t used = takeLines(bytes);
    m_lineOffset = m_consumed += used;
    finishLines();
    return used;
}

void LineParser::transfer(StateArchive& archive)
{
    archive(m_encoding, m_lineFeed, m_carriageReturn, m_lineNumber, m_lineOffset, m_consumed, m_discarding);
}

std::size_t LineParser::takeLines(std::string_view bytes)
{
    std::size_t start = 0;
    if (m_lineFeed.empty()) {
        if (bytes.size() < Encoding::tellingBytes)
            return 0;
        // Use only the first few bytes, or the encoding would depend on how much had been written.
        m_encoding = Encoding::of(bytes.substr(0, Encoding::tellingBytes));
        m_lineFeed = m_encoding.encoded("\n");
        m_carriageReturn = m_encoding.encoded("\r");
        start = m_encoding.markLength();
    }
    std::size_t feed = findUnit(bytes, m_lineFeed, start);
    std::size_t carriageReturn = findUnit(bytes, m_carriageReturn, start);
    if (bytes.size() >= start + unitBytes()) {
        contents.heldBack.clear();
        // If the line that was taken as complete continues, the writer had only paused.
        mustStartOver = tookTailOnTrust && std::min(feed, carriageReturn) != start;
        tookTailOnTrust = false;
        if (mustStartOver)
            return 0;
    }
    BulkRowParser bulkRows(
        bytes, [this](std::string_view line) { return contains(line, "\r") ? std::nullopt : routeOf(line); },
        wantsWhole);
    for (std::size_t lineStart = start; !successor;) {
        const std::size_t end = std::min(feed, carriageReturn);
        const bool tooLong = std::min(end, bytes.size()) - start > limits::recordBytes;
        if (tooLong && !m_discarding)
            complain(fmt::format("longer than {} MiB, which is the limit", limits::recordBytes / limits::mebibyte));
        if (end == std::string_view::npos) {
            m_discarding = m_discarding || tooLong;
            return m_discarding ? bytes.size() - (bytes.size() - start) % unitBytes() : start;
        }
        m_lineOffset = m_consumed + start;
        finishLine(bytes.substr(start, end - start));
        start = end + unitBytes();
        if (end == feed) {
            const std::string_view line = bytes.substr(lineStart, start - lineStart);
            const BulkRowParser::Taken taken =
                unitBytes() == 1 && !successor ? bulkRows.takeAfter(line) : BulkRowParser::Taken();
            wantedBytes = std::min(64 * line.size(), 48 * limits::mebibyte);
            lineStart = start += taken.bytes;
            m_lineNumber += 1 + taken.lines;
            feed = findUnit(bytes, m_lineFeed, start);
        }
        if (carriageReturn < start)
            carriageReturn = findUnit(bytes, m_carriageReturn, start);
    }
    return start;
}

std::size_t LineParser::consumeTail(std::string_view bytes, IdleState idle)
{
    if (bytes.empty() || m_lineFeed.empty() || m_discarding || bytes.size() % unitBytes() != 0)
        return 0;
    const std::string decoded = unitBytes() > 1 ? m_encoding.decoded(bytes) : std::string();
    const std::string_view line = unitBytes() > 1 ? decoded : bytes;
    const LastLine verdict = readUnterminatedLine(line);
    const bool isDue = idle.isLong || (idle.isSettled && isOftenSavedByHand());
    const auto say = [&](std::string_view outcome) {
        const std::string_view filled = line.substr(0, line.find_last_not_of(" \t,;") + 1);
        const std::string_view end = line.substr(filled.find_last_of(" \t,;") + 1);
        contents.heldBack =
            fmt::format("line {}: the last line has no line end, so its '{}' may be cut short; it is {}", m_lineNumber,
                        excerpt(trimmed(end)), outcome);
    };
    if (verdict == LastLine::LooksWhole && isDue) {
        readLine(line);
        tookTailOnTrust = true;
        say("taken as it stands");
    } else if (verdict == LastLine::LooksWhole && idle.isLastRead) {
        say(fmt::format("held back until the file has been still for {} s", longStillSeconds));
    } else if ((verdict == LastLine::LooksCut && (isDue || idle.isLastRead)) ||
               (verdict == LastLine::Unfinished && idle.isLong)) {
        say("held back");
    }
    const std::size_t used = verdict == LastLine::Taken || tookTailOnTrust ? bytes.size() : 0;
    m_consumed += used;
    finishLines();
    return used;
}

bool mayBeCutShort(std::string_view number, std::string_view before)
{
    const auto digitsAfter = [](std::string_view text, std::string_view marks) {
        text.remove_prefix(std::min(text.find_first_of(marks), text.size()));
        text.remove_prefix(std::min(text.find_first_not_of(".,eE+-"), text.size()));
        return std::min(text.find_first_not_of("0123456789"), text.size());
    };
    const bool isWord = std::ranges::none_of(number, isDigit);
    return !isWord && (number.ends_with('.') || digitsAfter(number, ".,") < digitsAfter(before, ".,") ||
                       digitsAfter(number, "eE") < digitsAfter(before, "eE"));
}

} // namespace stepwatch
