#include "stepwatch/formats/tables/csv_cells.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>

namespace stepwatch {
namespace {

/// Returns false if the closing quote is missing.
bool takeQuoted(std::string_view& rest, std::string& cell)
{
    while (true) {
        const std::size_t quote = rest.find('"');
        if (quote == std::string_view::npos)
            return false;
        cell.append(rest.substr(0, quote));
        rest.remove_prefix(quote + 1);
        if (!skipPrefix(rest, "\""))
            return true;
        cell += '"';
    }
}

std::string withoutDecoration(std::string_view cell)
{
    if (skipPrefix(cell, "tensor(") || skipPrefix(cell, "np.float32(") || skipPrefix(cell, "np.float64("))
        cell = cell.substr(0, cell.find_first_of(",)"));
    std::string text;
    if (skipPrefix(cell, "\u2212"))
        text += '-';
    while (!cell.empty()) {
        const bool afterDigit = !text.empty() && isDigit(text.back());
        const bool groups = afterDigit && (skipPrefix(cell, "\u00A0") || skipPrefix(cell, "\u202F") ||
                                           skipPrefix(cell, "\u2019") || skipPrefix(cell, "\xA0") ||
                                           skipPrefix(cell, " ") || skipPrefix(cell, "'") || skipPrefix(cell, "_"));
        if (cell == "%")
            break;
        if (groups) {
            text += cell.empty() ? "" : " ";
        } else {
            text += cell.front();
            cell.remove_prefix(1);
        }
    }
    return text;
}

std::optional<double> readWithMarks(std::string text, char decimal, char grouping)
{
    std::ranges::replace(text, ' ', grouping);
    const std::size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    const std::size_t wholeEnd = std::min(text.find(decimal), text.size());
    if (const std::size_t first = text.find(grouping); first != std::string::npos) {
        if (first <= sign || first > sign + 3 || first > wholeEnd || text[sign] == '0' || (wholeEnd - first) % 4 != 0)
            return std::nullopt;
        for (std::size_t at = first; at < text.size(); ++at) {
            const bool expected = at < wholeEnd && (at - first) % 4 == 0;
            if (expected != (text[at] == grouping) || (at < wholeEnd && !expected && !isDigit(text[at])))
                return std::nullopt;
        }
        std::erase(text, grouping);
    }
    std::ranges::replace(text, decimal, '.');
    return parseDouble(text);
}

} // namespace

std::string tooManyColumns()
{
    return "over " + groupedNumber(maximumCells) + " columns, far past the limit of " +
           groupedNumber(limits::metricsPerRun) + " metrics, so none is read";
}

std::optional<std::vector<std::string>> splitCells(std::string_view line, char delimiter)
{
    std::vector<std::string> cells;
    do {
        std::string cell;
        while (skipPrefix(line, " ")) {
        }
        if ((skipPrefix(line, "\"") || skipPrefix(line, "=\"")) && !takeQuoted(line, cell))
            return std::nullopt;
        const std::string_view bare = line.substr(0, line.find(delimiter));
        line.remove_prefix(bare.size());
        cells.emplace_back(trimmed(cell.append(bare)));
    } while (cells.size() <= maximumCells && skipPrefix(line, {&delimiter, 1}));
    return cells;
}

SpelledNumber SpelledNumber::read(std::string_view cell)
{
    if (cell.empty() || cell.size() > 400)
        return {};
    const std::string text = withoutDecoration(cell);
    return {readWithMarks(text, '.', ','), readWithMarks(text, ',', '.')};
}

DecimalMark SpelledNumber::proves() const
{
    return withPoint.has_value() == withComma.has_value() ? DecimalMark::Unknown
           : withPoint                                    ? DecimalMark::Point
                                                          : DecimalMark::Comma;
}

bool SpelledNumber::isAmbiguous() const
{
    return withPoint && withComma && !sameValue(*withPoint, *withComma);
}

} // namespace stepwatch
