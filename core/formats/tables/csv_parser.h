#pragma once

#include "stepwatch/formats/follow/line_parser.h"
#include "stepwatch/formats/tables/csv_cells.h"
#include "stepwatch/formats/tables/csv_header.h"
#include "stepwatch/formats/tables/row_collector.h"

namespace stepwatch {

/// What a CsvParser is told, or has learnt on an earlier reading, about the way its file is written.
struct CsvHabits {
    std::string stem = {};        ///< The name for columns that have none. Without it, a table needs a header.
    bool mayOpenWithStep = true;  ///< In a table with no header, the first column may be the step.
    bool commentsRowsOut = false; ///< A row that starts with `#` was commented out.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(mayOpenWithStep, commentsRowsOut);
    }
};

/// Reads a delimited table, working out its delimiter, its decimal mark and where the header is.
class CsvParser : public LineParser {
public:
    explicit CsvParser(RowCollector::Options options = {}, DecimalMark mark = DecimalMark::Unknown,
                       CsvHabits habits = {});

    /// The column names; empty until a header and a row under it have been seen.
    const std::vector<std::string>& header() const { return m_header; }

    /// Whether the header is a comment, or is missing.
    bool hasImpliedHeader() const { return m_hasImpliedHeader; }

    /// Whether the columns are named after the file.
    bool hasMadeUpHeader() const { return m_hasMadeUpHeader; }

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

    void finishLines() override { m_rows.flush(); }

    void readAgain();
    bool takeHeader(std::string_view line);
    void setImpliedHeader(const ImpliedHeader& header);
    void readHashLine(std::string_view line);
    void checkFirstCell(std::string_view line);
    bool findHeaderAbove(std::string_view line);
    void setHeader(std::vector<std::string> cells, char delimiter);
    bool readPlainRow(std::string_view line);
    void readRow(std::string_view line);
    std::optional<double> numberIn(const std::string& cell, bool isStep);
    void endRow();

    RowCollector m_rows;
    DecimalMark m_mark;
    CsvHabits m_habits;
    bool m_hasImpliedHeader = false;
    bool m_hasMadeUpHeader = false;
    bool m_hasTextAbove = false;
    bool m_tookHashRow = false;
    bool m_saidRowIsCommentedOut = false;
    std::optional<double> m_lastGuessedStep; ///< Set while the first column is only guessed to be the step.
    std::vector<std::string> m_comments;     ///< Those above the first row, without their `#`.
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
