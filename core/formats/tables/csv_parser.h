#pragma once

#include "stepwatch/formats/follow/line_parser.h"
#include "stepwatch/formats/tables/csv_cells.h"
#include "stepwatch/formats/tables/row_collector.h"

namespace stepwatch {

/// Reads a table with a header, working out its delimiter, its decimal mark and where the header is.
class CsvParser : public LineParser {
public:
    explicit CsvParser(RowCollector::Options options = {}, DecimalMark mark = DecimalMark::Unknown);

    /// The column names; empty until a header and a row under it have been seen.
    const std::vector<std::string>& header() const { return m_header; }

    /// The number of lines above the first row, including the header.
    std::size_t preambleLength() const { return m_preambleLength; }

    /// Whether the table has so many more columns than the limit on metrics that none of it is read.
    bool isTooWide() const { return m_isTooWide; }

    /// Whether the first row is mostly words, as a data set's is.
    bool startsWithWords() const { return m_startsWithWords; }

    bool startsWithSeveralWords() const { return m_startsWithSeveralWords; }

    void transfer(StateArchive& archive) override;

private:
    void readLine(std::string_view line) override;
    std::optional<RowRoute> routeOf(std::string_view line) override;
    LastLine readUnterminatedLine(std::string_view line) override;

    bool isOftenSavedByHand() const override { return true; }

    bool findHeaderAbove(std::string_view line);
    void setHeader(std::vector<std::string> cells, char delimiter);
    bool readPlainRow(std::string_view line);
    void readRow(std::string_view line);
    std::optional<double> numberIn(const std::string& cell, bool isStep);
    void endRow();

    RowCollector m_rows;
    DecimalMark m_mark;
    bool m_startsWithWords = false;
    bool m_startsWithSeveralWords = false;
    bool m_guessedMark = false;
    bool m_saidMarkIsUnclear = false;
    bool m_lastRowWasPlain = false;
    bool m_isTooWide = false;
    char m_delimiter = ',';
    std::vector<std::string> m_preamble;
    std::size_t m_preambleLength = 0;
    std::vector<std::string> m_header;
    std::vector<RowCollector::Column> m_columns;
    std::string m_openRow;  ///< A row whose quoted cell has not closed yet.
    std::string m_lastCell; ///< The latest non-empty cell in the last column.
};

} // namespace stepwatch
