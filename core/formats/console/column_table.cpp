#include "stepwatch/formats/console/column_table.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/counter_words.h"
#include "stepwatch/formats/console/printed_tokens.h"

#include <algorithm>
#include <span>
#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t widestTable = 1024;

std::string_view takeCell(std::string_view& text)
{
    const auto isGap = [](char c) { return c == ' ' || c == '\t' || c == '|'; };
    const auto* const start = std::ranges::find_if_not(text, isGap);
    const std::string_view cell(start, std::find_if(start, text.end(), isGap));
    text = {cell.end(), text.end()};
    return cell;
}

/// Rejects a line as a row. One that fills half the columns is probably a damaged row, so it is marked for a warning.
bool refuseRow(std::span<const std::string> names, std::span<const PrintedValue> values, ConsoleLine& line)
{
    if (!values.empty() && 2 * (values.size() + 1) >= names.size())
        line.unreadName = values.front().name;
    return false;
}

} // namespace

bool ColumnTable::read(std::string_view text, ConsoleLine& line)
{
    // A progress bar puts a colon after its description.
    text = trimmed(text);
    const std::size_t length = text.size();
    text.remove_suffix(text.ends_with(':') ? 1 : 0);
    // A narrow terminal may have cut the bar within its percentage.
    if (const std::size_t colon = m_counted.empty() ? std::string_view::npos : text.rfind(": ");
        colon != std::string_view::npos && text.size() - colon <= 6 &&
        text.find_first_not_of(" 0123456789%", colon + 1) == std::string_view::npos)
        text = text.substr(0, colon);
    const auto* const mark = std::ranges::find_if(text, [](char c) { return c == '=' || c == ',' || c == ':'; });
    // The only colon that a table has is in a time.
    if (text.size() > widestTable ||
        (mark != text.end() && (*mark != ':' || mark == text.begin() || !isDigit(mark[-1]))))
        return false;
    if (!readRow(text, line))
        return readHeader(text);
    line.isRedraw = text.size() < length;
    return true;
}

bool ColumnTable::readHeader(std::string_view text)
{
    const std::string_view first = takeCell(text);
    const CounterWord counter = counterWord(first);
    if ((counter == CounterWord::None && first != "Class") || contains(text, ":"))
        return false;
    std::vector<std::string> names{std::string(first)};
    for (std::string_view cell = takeCell(text); !cell.empty(); cell = takeCell(text)) {
        if (!isLetter(cell.front()) || isProseWord(cell))
            return false;
        // Ultralytics brackets several columns together: `Box(P R mAP50 mAP50-95)`.
        cell.remove_suffix(cell.ends_with(')') && !contains(cell, "(") ? 1 : 0);
        cell.remove_prefix(contains(cell, ")") ? 0 : cell.find('(') + 1);
        names.emplace_back(cell);
    }
    if (std::ranges::none_of(names, soundsMeasured))
        return false;
    (counter == CounterWord::None ? m_byClass : m_counted) = std::move(names);
    return true;
}

bool ColumnTable::readRow(std::string_view text, ConsoleLine& line) const
{
    std::string_view first = takeCell(text);
    const std::vector<std::string>& names = first == "all" ? m_byClass : m_counted;
    const auto count = names.empty() ? std::nullopt : takePrintedCount(first, false);
    if (names.empty() || (&names == &m_counted && (!count || !first.empty())))
        return false;
    std::vector<PrintedValue> values;
    for (std::size_t column = 1; column < names.size(); ++column) {
        std::string_view cell = takeCell(text);
        if (!startsWithNumber(cell) && !isOneOf(cell, {"-", "--", "N/A", "n/a", "None", "+", "*"}))
            return refuseRow(names, values, line);
        if (const auto number = takePrintedValue(cell))
            values.push_back({names[column], number->value, number->text, {}, number->unit});
    }
    // The best row so far is often marked.
    if (values.empty() || std::ranges::any_of(text, isDigit) || trimmed(text).size() > 16)
        return refuseRow(names, values, line);
    line.clear();
    line.values = std::move(values);
    if (!count) {
        line.label = Split::Validation;
    } else if (counterWord(names.front()) == CounterWord::Epoch) {
        line.epoch = count->exact;
        line.epochTotal = count->total;
    } else {
        line.counter = {PrintedCounter::Form::Named, names.front(), count->whole, count->total};
    }
    return true;
}

} // namespace stepwatch
