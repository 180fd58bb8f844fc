#include "stepwatch/formats/tables/csv_header.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/csv_cells.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

bool isPlainCell(const std::string& cell)
{
    return parseDouble(cell).has_value();
}

std::vector<std::string> cellsOfLine(std::string_view line, char delimiter)
{
    return splitCells(delimiter == ' ' ? trimmed(line) : line, delimiter).value_or(std::vector<std::string>());
}

std::optional<std::vector<std::string>> namesInComment(std::string_view comment, const std::vector<std::string>& row,
                                                       char delimiter)
{
    // `np.savetxt` writes its header as it was given, whatever the delimiter.
    for (const char between : {delimiter == ' ' ? ',' : delimiter, ',', '\t', ' '}) {
        std::vector<std::string> names = cellsOfLine(comment, between);
        const bool soundsSo = std::ranges::any_of(names, isAxisColumn) || std::ranges::any_of(names, soundsLikeMetric);
        const auto isProse = [](const std::string& name) {
            return isPlainCell(name) || containsAny(name, {"=", ":", "{", ","}) || std::ranges::count(name, ' ') > 2;
        };
        if (names.size() == row.size() && std::ranges::none_of(names, isProse) &&
            (soundsSo || (std::ranges::all_of(row, isPlainCell) && !contains(names[0], " ") && !names[0].empty())))
            return names;
    }
    return std::nullopt;
}

/// DeepXDE's header names groups of columns: the terms of the training loss, the same for the test loss, and metrics.
/// It does not say how many there are of each, and more than one metric is rare.
std::vector<std::string> deepXdeColumns(std::size_t width)
{
    std::vector<std::string> names{"step"};
    const std::size_t terms = (width - 1) / 2;
    for (const char* const group : {"loss_train", "loss_test"}) {
        for (std::size_t term = 1; term <= terms; ++term)
            names.push_back(terms == 1 ? group : fmt::format("{}/{}", group, term));
    }
    names.resize(width, "metrics_test");
    return names;
}

/// Whether the cells are what pandas writes above an array: `,0,1` with its index, and `0,1,2` without.
bool areColumnNumbers(std::span<const std::string> cells, const std::string& stem)
{
    const bool hasIndex = cells.size() > 1 && cells.front().empty();
    cells = cells.subspan(hasIndex ? 1 : 0);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i))
            return false;
    }
    return hasIndex || cells.size() > 2 || (cells.size() == 1 && contains(lowerCase(stem), "loss"));
}

} // namespace

std::optional<ImpliedHeader> ImpliedHeader::of(std::string_view line, std::span<const std::string> comments,
                                               const std::string& stem, bool mayGuessStep)
{
    ImpliedHeader header;
    std::vector<std::string> row{std::string(trimmed(line))};
    for (const char delimiter : {';', '\t', '|', ',', ' '}) {
        if (std::vector<std::string> cells = cellsOfLine(line, delimiter); cells.size() > 1) {
            row = std::move(cells);
            header.delimiter = delimiter;
            break;
        }
    }
    if (row.size() > 1 && row.back().empty() && comments.empty())
        row.pop_back();
    const bool isNumeric = std::ranges::all_of(row, isPlainCell);
    if (std::ranges::none_of(row, isPlainCell) || (header.delimiter == ' ' && !isNumeric))
        return std::nullopt;
    for (std::size_t i = comments.size(); i-- > 0;) {
        if (trimmed(comments[i]) == "step, loss_train, loss_test, metrics_test" && row.size() > 2)
            header.names = deepXdeColumns(row.size());
        else if (auto names = namesInComment(comments[i], row, header.delimiter))
            header.names = std::move(*names);
        if (!header.names.empty())
            return header;
    }
    header.isOnFirstLine = header.delimiter == ',' && areColumnNumbers(row, stem);
    if (stem.empty() || !(isNumeric || header.isOnFirstLine))
        return std::nullopt;
    header.isMadeUp = true;
    header.guessesStep = mayGuessStep && row.size() > 1 && wholeStep(parseDouble(row[0]).value_or(0)).has_value();
    if (header.guessesStep || row[0].empty())
        header.names.emplace_back(header.guessesStep ? "step" : "");
    const bool hasOneMetric = header.names.size() + 1 == row.size();
    while (header.names.size() < row.size())
        header.names.push_back(hasOneMetric ? stem : fmt::format("{}/column {}", stem, header.names.size() + 1));
    if (!comments.empty() && row.size() > 1 &&
        (std::ranges::any_of(cellsOfLine(comments.back(), ' '), isAxisColumn) ||
         std::ranges::any_of(cellsOfLine(comments.back(), ','), isAxisColumn)))
        header.remark = fmt::format("the comment '{}' does not name the {} columns one by one, so they are numbered",
                                    excerpt(trimmed(comments.back())), row.size());
    return header;
}

bool holdsOnlyNumbers(std::string_view text)
{
    std::size_t rows = 0;
    while (!text.empty()) {
        const std::string line = lowerCase(trimmed(text.substr(0, text.find_first_of("\r\n"))));
        text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size() - 1) + 1);
        if (line.empty() || line.starts_with('#'))
            continue;
        // The letters are those of exponents, `nan` and `inf`.
        if (line.find_first_not_of("0123456789+-.,;|\t enaif") != std::string::npos)
            return false;
        ++rows;
    }
    return rows > 1;
}

} // namespace stepwatch
