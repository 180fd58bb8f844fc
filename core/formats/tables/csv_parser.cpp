#include "stepwatch/formats/tables/csv_parser.h"

#include "stepwatch/series/state_archive.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::size_t longestPreamble = 64;
constexpr std::string_view delimiters = ",;\t|";

/// A row may open with a spreadsheet's error, which starts as a comment does.
bool isCommentLine(std::string_view line)
{
    return line.starts_with('#') && !isOneOf(line.substr(0, line.find_first_of(delimiters)),
                                             {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"});
}

std::size_t countNumbers(const std::vector<std::string>& cells)
{
    return static_cast<std::size_t>(std::ranges::count_if(
        cells, [](const std::string& cell) { return static_cast<bool>(SpelledNumber::read(cell)); }));
}

std::size_t filledWidth(const std::vector<std::string>& cells)
{
    std::size_t width = cells.size();
    while (width > 0 && cells[width - 1].empty())
        --width;
    return width;
}

/// Zero if `cells` cannot be the header of `row`; otherwise higher for the likelier one.
std::size_t headerScore(const std::vector<std::string>& cells, const std::vector<std::string>& row)
{
    const auto named =
        static_cast<std::size_t>(std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); }));
    const bool hasAxis = std::ranges::any_of(cells, isAxisColumn);
    const bool hasMetric = std::ranges::any_of(cells, soundsLikeMetric);
    if (named == 0 || (cells.size() < 2 && (!hasMetric || contains(cells[0], " "))) ||
        2 * countNumbers(cells) >= named + (hasAxis ? named : 0))
        return 0;
    if (!hasAxis && (cells.size() < filledWidth(row) || filledWidth(cells) > row.size() || (named < 2 && !hasMetric)))
        return 0;
    return named + (hasAxis ? 2 * maximumCells : 0);
}

} // namespace

CsvParser::CsvParser(RowCollector::Options options, DecimalMark mark, CsvHabits habits)
    : m_rows(contents, std::move(options)), m_mark(mark), m_habits(std::move(habits))
{
    keepsState = true;
    m_rows.deferSortedPoints();
}

void CsvParser::transfer(StateArchive& archive)
{
    LineParser::transfer(archive);
    archive(m_rows, m_mark, m_startsWithWords, m_startsWithSeveralWords, m_guessedMark, m_saidMarkIsUnclear,
            m_delimiter, m_preamble, m_preambleLength, m_header, m_columns, m_openRow, m_lastCell, m_isTooWide,
            m_habits, m_hasImpliedHeader, m_hasMadeUpHeader, m_hasTextAbove, m_tookHashRow, m_saidRowIsCommentedOut,
            m_lastGuessedStep, m_comments);
}

std::optional<RowRoute> CsvParser::routeOf(std::string_view line)
{
    if (!m_lastRowWasPlain || line.empty())
        return std::nullopt;
    std::vector<RowCollector::Cell> cells;
    std::size_t index = 0;
    for (const std::string_view cell : split(line, m_delimiter)) {
        const std::optional<double> number = parseDouble(cell);
        if (index == m_columns.size() || number.has_value() == cell.empty())
            return std::nullopt;
        if (number)
            cells.push_back({m_columns[index], *number, cell});
        ++index;
    }
    return m_rows.routeOf(line, cells);
}

void CsvParser::setHeader(std::vector<std::string> cells, char delimiter)
{
    m_header = std::move(cells);
    m_delimiter = delimiter;
    m_columns.clear();
    TextMap<int> seen;
    for (const std::string& name : m_header) {
        const int copy = ++seen[name];
        if (copy == 2 && !name.empty())
            contents.complain(
                fmt::format("the header has more than one column '{}'; the later ones are numbered", excerpt(name)));
        m_columns.push_back(m_rows.column(copy == 1 || name.empty() ? name : fmt::format("{} ({})", name, copy)));
    }
}

bool CsvParser::findHeaderAbove(std::string_view line)
{
    std::size_t bestScore = 0;
    std::vector<std::string> best;
    char bestDelimiter = ',';
    for (const char delimiter : delimiters) {
        const auto row = splitCells(line, delimiter);
        if (!row || countNumbers(*row) == 0 || std::ranges::any_of(*row, isAxisColumn))
            continue;
        for (const std::string& above : m_preamble) {
            auto cells = splitCells(above, delimiter).value_or(std::vector<std::string>());
            if (const std::size_t score = headerScore(cells, *row); score > bestScore) {
                bestScore = score;
                best = std::move(cells);
                bestDelimiter = delimiter;
                const auto filled = row->size() - static_cast<std::size_t>(std::ranges::count(*row, std::string()));
                m_startsWithWords = filled > 2 * countNumbers(*row) + 1;
                m_startsWithSeveralWords = filled > countNumbers(*row) + 1;
            }
        }
    }
    if (bestScore > 0) {
        setHeader(std::move(best), bestDelimiter);
        m_comments = {};
        m_preamble = {};
    }
    return bestScore > 0;
}

void CsvParser::readLine(std::string_view line)
{
    // An empty line is only the second half of a Windows line end.
    m_lastRowWasPlain = m_lastRowWasPlain && line.empty();
    if (!m_openRow.empty()) {
        m_openRow.append("\n").append(line);
        if (m_openRow.size() > limits::mebibyte) {
            contents.tally.skipLine("a quoted cell never closes", lineNumber(), m_openRow);
            m_openRow.clear();
            complain("a quoted cell that began earlier never closes; the rows since then are left out");
        } else if (std::ranges::count(line, '"') % 2 == 1) {
            readLine(std::exchange(m_openRow, {}));
        }
        return;
    }
    skipPrefix(line, "\xEF\xBB\xBF");
    if (line.empty() || line.starts_with("```") || (m_header.empty() && !takeHeader(line)))
        return;
    if (isCommentLine(line))
        return readHashLine(line);
    if (!m_habits.commentsRowsOut || m_lastGuessedStep)
        checkFirstCell(line);
    m_lastRowWasPlain = readPlainRow(line);
    if (!m_lastRowWasPlain)
        readRow(line);
}

/// Looks at a line from above the first row. Returns whether it is that row, in which case the header is set.
bool CsvParser::takeHeader(std::string_view line)
{
    if (m_preambleLength > longestPreamble || m_isTooWide)
        return false;
    if (isCommentLine(line)) {
        if (m_hasTextAbove && !line.starts_with("# ") && findHeaderAbove(line))
            return true;
        if (m_comments.size() < longestPreamble && line.size() < limits::mebibyte)
            m_comments.emplace_back(line.substr(1));
        // A column of row numbers may be headed `#`.
        const bool headsRowNumbers = line.find_first_of(delimiters) == 1;
        m_hasTextAbove = m_hasTextAbove || headsRowNumbers;
        if (!contains(line, "step") && !headsRowNumbers)
            return false;
    }
    m_isTooWide = line.size() > maximumCells && std::ranges::any_of(delimiters, [&](char delimiter) {
                      return std::cmp_greater(std::ranges::count(line, delimiter), maximumCells);
                  });
    if (m_isTooWide) {
        complain(tooManyColumns());
        return false;
    }
    if (std::ranges::count(line, '"') % 2 == 1 &&
        (line.starts_with('"') || containsAny(line, {",\"", ";\"", "\t\""}))) {
        m_openRow = line;
        return false;
    }
    if (!isCommentLine(line)) {
        const auto implied = m_hasTextAbove
                                 ? std::nullopt
                                 : ImpliedHeader::of(line, m_comments, m_habits.stem, m_habits.mayOpenWithStep);
        if (implied)
            setImpliedHeader(*implied);
        if (implied || findHeaderAbove(line))
            return !(implied && implied->isOnFirstLine);
        m_hasTextAbove = true;
    }
    skipPrefix(line, "#");
    m_preamble.emplace_back(line);
    ++m_preambleLength;
    return false;
}

void CsvParser::setImpliedHeader(const ImpliedHeader& header)
{
    setHeader(header.names, header.delimiter);
    m_hasImpliedHeader = true;
    m_hasMadeUpHeader = header.isMadeUp;
    m_preambleLength = 1;
    if (header.isMadeUp || header.delimiter == ' ')
        m_mark = DecimalMark::Point;
    if (header.guessesStep)
        m_lastGuessedStep = -infinity;
    if (!header.remark.empty())
        complain(header.remark);
}

/// A line that starts with `#` is a comment, a row that was commented out, or a row that opens with `#1` or `#ff0000`.
void CsvParser::readHashLine(std::string_view line)
{
    const auto cells = splitCells(line.substr(1), m_delimiter).value_or(std::vector<std::string>());
    const std::size_t numbers = countNumbers(cells);
    const bool isRow = cells.size() == m_columns.size() && cells.size() > 1 && 2 * numbers + 1 >= cells.size();
    if (isRow && !m_habits.commentsRowsOut && !line.starts_with("# ")) {
        m_tookHashRow = true;
        return readRow(line.substr(parseInteger(cells.front()) && m_rows.countsRows(m_columns.front()) ? 1 : 0));
    }
    if (std::ranges::any_of(line, isDigit))
        contents.tally.skipLine("they are comments", lineNumber(), line);
    if (isRow && !m_saidRowIsCommentedOut)
        complain("this row starts with '#', so it is taken for a comment; such rows are left out");
    m_saidRowIsCommentedOut = m_saidRowIsCommentedOut || isRow;
}

/// Tests the guesses about the first column: that it is the step, and that a `#` in it is part of a value.
void CsvParser::checkFirstCell(std::string_view line)
{
    line = m_delimiter == ' ' ? trimmed(line) : line;
    const std::optional<double> number = parseDouble(trimmed(line.substr(0, line.find(m_delimiter))));
    const bool isNoStep = m_lastGuessedStep && number && !(wholeStep(*number) && number > m_lastGuessedStep);
    if (m_lastGuessedStep && number)
        m_lastGuessedStep = number;
    m_habits.mayOpenWithStep = m_habits.mayOpenWithStep && !isNoStep;
    m_habits.commentsRowsOut = m_habits.commentsRowsOut || number.has_value();
    if (isNoStep || (number && m_tookHashRow))
        readAgain();
}

void CsvParser::readAgain()
{
    successor = std::make_unique<CsvParser>(m_rows.betterOptions().value_or(m_rows.options()), m_mark, m_habits);
}

[[gnu::flatten]] bool CsvParser::readPlainRow(std::string_view line)
{
    if (m_delimiter != ',' && m_mark != DecimalMark::Point)
        return false;
    const char* at = line.data();
    const char* const end = at + line.size();
    for (const RowCollector::Column column : m_columns) {
        const char* const start = at;
        if (at != end && *at != m_delimiter) {
            double value = 0;
            const auto [stop, error] = fast_float::from_chars(at, end, value);
            if (error != std::errc{} || (stop != end && *stop != m_delimiter))
                break;
            m_rows.setNumber(column, value, {at, stop});
            at = stop;
        } else if (m_delimiter == ' ') {
            break;
        }
        if (at == end) {
            if (start != end)
                m_lastCell.assign(start, end);
            endRow();
            return true;
        }
        ++at;
    }
    m_rows.dropRow();
    return false;
}

std::optional<double> CsvParser::numberIn(const std::string& cell, bool isStep)
{
    const SpelledNumber number = SpelledNumber::read(cell);
    if (m_mark == DecimalMark::Unknown && number.proves() != DecimalMark::Unknown) {
        m_mark = number.proves();
        if (m_guessedMark)
            readAgain();
    }
    if (!number.isAmbiguous())
        return number.withPoint ? number.withPoint : number.withComma;
    const bool hasComma = contains(cell, ",");
    // Steps are whole, so a mark in one groups thousands, unless it is known to be the decimal mark.
    if (isStep && m_mark == DecimalMark::Unknown && (hasComma || m_delimiter == ';'))
        return hasComma ? number.withPoint : number.withComma;
    if (m_mark != DecimalMark::Unknown)
        return m_mark == DecimalMark::Point ? number.withPoint : number.withComma;
    m_guessedMark = true;
    const auto guess = hasComma && m_delimiter == ';' ? number.withComma : number.withPoint;
    if (hasComma && !m_saidMarkIsUnclear) {
        m_saidMarkIsUnclear = true;
        complain(fmt::format(
            "the comma in '{}' may mark decimals or thousands, and nothing in the file says which; it is read as {}",
            cell, guess.value_or(0)));
    }
    return guess;
}

void CsvParser::readRow(std::string_view line)
{
    auto cells = splitCells(line, m_delimiter);
    if (!cells) {
        m_openRow = line;
        return;
    }
    if (std::ranges::any_of(*cells, isAxisColumn) && countNumbers(*cells) == 0 && cells->size() > 1)
        return setHeader(std::move(*cells), m_delimiter);
    if (filledWidth(*cells) > m_columns.size()) {
        contents.tally.leaveOut("their row has more cells than the header", line, countNumbers(*cells));
        return complain(
            fmt::format("{} cells under a header of {}, so the row is left out", cells->size(), m_columns.size()));
    }
    if (!cells->back().empty())
        m_lastCell = cells->back();
    for (std::size_t i = 0; i < std::min(cells->size(), m_columns.size()); ++i) {
        const std::string& cell = (*cells)[i];
        if (const auto number = numberIn(cell, m_rows.isStep(m_columns[i])))
            m_rows.setNumber(m_columns[i], *number, cell);
        else
            m_rows.setText(m_columns[i], cell);
    }
    endRow();
}

void CsvParser::endRow()
{
    if (const std::string remark = m_rows.endRow(); !remark.empty())
        complain(remark);
    if (m_rows.betterOptions())
        readAgain();
}

LineParser::LastLine CsvParser::readUnterminatedLine(std::string_view line)
{
    if (m_isTooWide || std::ranges::none_of(line, isDigit) || (isCommentLine(line) && !m_tookHashRow))
        return LastLine::NoData;
    // A line is recognised as the header only once the row below it is read.
    if (m_header.empty())
        return (m_preamble.empty() && m_comments.empty()) || !m_openRow.empty() ? LastLine::NoData
                                                                                : LastLine::LooksWhole;
    const auto cells = m_openRow.empty() ? splitCells(line, m_delimiter) : std::nullopt;
    if (!cells || cells->size() < m_columns.size())
        return LastLine::Unfinished;
    const std::string& last = cells->back();
    if (last.empty() || !(isDigit(last.front()) || last.front() == '-') || line.ends_with('"'))
        return LastLine::LooksWhole;
    // A truncated step number would look like a resume.
    const bool isCut = m_rows.isStep(m_columns.back()) ? last.size() < m_lastCell.size()
                                                       : mayBeCutShort(last, m_lastCell) || !SpelledNumber::read(last);
    return isCut ? LastLine::LooksCut : LastLine::LooksWhole;
}

} // namespace stepwatch
