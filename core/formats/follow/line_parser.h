#pragma once

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/row_route.h"
#include "stepwatch/formats/follow/stream_source.h"

namespace stepwatch {

/// The base of text formats: cuts bytes into lines, whatever their encoding and line ends.
///
/// A carriage return ends a line too, as it does on a terminal. Text after the last line end is held back, since a
/// trainer may be halfway through writing it. It counts once the file has long been still, if it looks whole.
class LineParser : public StreamParser {
public:
    enum class LastLine {
        NoData,
        Unfinished, ///< As a live file's often is.
        LooksCut,   ///< It has all its parts, but its last number is shorter than the one before.
        LooksWhole,
        Taken, ///< It closes itself, as a JSON object does, and has been read.
    };

    std::size_t consume(std::string_view bytes) override;
    std::size_t consumeTail(std::string_view bytes, Stillness stillness) override;
    void transfer(StateArchive& archive) override;

protected:
    /// The view dies on return.
    virtual void readLine(std::string_view line) = 0;

    /// For the line that has just been read, if later ones like it may be stored without being seen; see LikeRows.
    virtual std::optional<RowRoute> routeOf(std::string_view /*line*/) { return std::nullopt; }

    /// Offered the text after the last line end.
    virtual LastLine readUnterminatedLine(std::string_view /*line*/) { return LastLine::NoData; }

    /// Editors and spreadsheets save a last line without a line end, so there is no need to wait long for one.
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
    std::string m_lineFeed; ///< As the file spells it, as is the next. Empty until its encoding is known.
    std::string m_carriageReturn;
    std::size_t m_lineNumber = 1;
    std::uint64_t m_lineOffset = 0;
    std::uint64_t m_consumed = 0;
    bool m_discarding = false; ///< Inside a line that is past the limit.
};

/// Whether the last number of a file may be the start of a longer one, judged by the number in its place a line
/// earlier.
bool mayBeCutShort(std::string_view number, std::string_view before);

} // namespace stepwatch
