#pragma once

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/row_route.h"
#include "stepwatch/formats/follow/stream_source.h"

namespace stepwatch {

/// The base class of text formats: splits bytes into lines, whatever their encoding and line ends.
///
/// A carriage return also ends a line, as on a terminal. Text after the last line end is held back, since a trainer may
/// be halfway through writing it. It is read once the file has been idle for a long time, if it looks complete, and
/// a problem then says so.
class LineParser : public StreamParser {
public:
    enum class LastLine {
        NoData,
        Unfinished, ///< The line is incomplete, as the last line of a live file often is.
        LooksCut,   ///< The line has all its fields, but its last number is shorter than in the line before.
        LooksWhole,
        Taken, ///< The line delimits itself, as a JSON object does, and has been read.
    };

    std::size_t consume(std::string_view bytes) override;
    std::size_t consumeTail(std::string_view bytes, IdleState idle) override;
    void transfer(StateArchive& archive) override;

protected:
    /// Parses one complete line. The view is valid only during the call.
    virtual void readLine(std::string_view line) = 0;

    /// Called after each batch of lines, before the contents are used.
    virtual void finishLines() {}

    /// Returns the route of the line just read, if similar lines may be stored without `readLine`; see BulkRowParser.
    virtual std::optional<RowRoute> routeOf(std::string_view /*line*/) { return std::nullopt; }

    /// Judges the text after the last line end, and may read it.
    virtual LastLine readUnterminatedLine(std::string_view /*line*/) { return LastLine::NoData; }

    /// Whether editors or spreadsheets often save this format. They omit the last line end, so the parser waits less
    /// for it.
    virtual bool isOftenSavedByHand() const { return false; }

    std::size_t lineNumber() const { return m_lineNumber; }

    /// Where the current line starts, counted from the first byte that was offered.
    std::uint64_t lineOffset() const { return m_lineOffset; }

    /// Reports a problem with the current line.
    void complain(std::string_view cause, Error::Code code = Error::Code::Other);

private:
    std::size_t unitBytes() const { return m_lineFeed.size(); }

    std::size_t findUnit(std::string_view bytes, std::string_view unit, std::size_t from) const;
    std::size_t takeLines(std::string_view bytes);
    void finishLine(std::string_view bytes);

    Encoding m_encoding;
    std::string m_lineFeed; ///< This and the next are in the file's encoding, and empty until that is known.
    std::string m_carriageReturn;
    std::size_t m_lineNumber = 1;
    std::uint64_t m_lineOffset = 0;
    std::uint64_t m_consumed = 0;
    bool m_discarding = false; ///< Skipping the rest of a line that exceeds the size limit.
};

/// Whether the file's last number may be truncated, judged against the number in the same place on the line before.
bool mayBeCutShort(std::string_view number, std::string_view before);

} // namespace stepwatch
