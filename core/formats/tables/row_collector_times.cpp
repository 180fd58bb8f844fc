// This file has RowCollector's reading of clocks and dates.

#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>

namespace stepwatch {

/// Spreadsheets count days from 1899. A column's first value decides, and must lie between 2000 and 2100.
std::optional<double> RowCollector::asSerialDate(Column column, double value)
{
    const bool looksSo = value > RowRoute::earliestDate && value < 73051 && m_options.timeOrigin == 0;
    if (!m_holdsSerialDates.try_emplace(column, looksSo).first->second || !looksSo)
        return std::nullopt;
    const double local = std::round((value - 25569) * 86400e3) / 1e3;
    return local - localTimeOffset(local - localTimeOffset(local));
}

void RowCollector::setClock(Column column, double value)
{
    const std::string& name = m_meanings[column].name;
    const bool isSure = m_meanings[column].role == ColumnMeaning::Role::Time;
    const auto clock = asUnixSeconds(value);
    const auto date = clock ? std::nullopt : asSerialDate(column, value);
    const bool takesDate = date && (isSure || contains(lowerCase(name), "date"));
    if (date && !m_remarkedOn.contains(column))
        remarkOnce(column,
                   fmt::format("the {} {} looks like a spreadsheet's date, {}, {}", name, value,
                               localTimeText(*date, "%F %R"),
                               takesDate ? "and is read as one"
                                         : "but may be a duration; head the column 'timestamp' if it is a date"));
    if (clock || takesDate) {
        m_numbers.time = clock ? *clock : *date;
    } else if (isSure) {
        m_numbers.time = std::isfinite(value) ? m_options.timeOrigin + value : notANumber;
    } else if (m_options.timeIsElapsed && std::isfinite(value)) {
        m_earlierLaunches += value < m_lastElapsed ? m_lastElapsed : 0;
        m_lastElapsed = value;
        m_numbers.time = m_earlierLaunches + value;
    } else {
        m_numbers.values.emplace_back(column, value);
    }
}

void RowCollector::setTime(Column column, std::string_view text)
{
    m_row.clock = {column, KeyKind::Unknown, static_cast<double>(stableHash(text))};
    // Under `time` there may as well be a duration, such as `0:12:05` or `3 days, 1:00:00`.
    const auto hasYear = [&] { return contains(text, "/") || containsAny(text, {".20", " 20", "-20"}); };
    if (const auto time = parseIsoTime(text))
        m_numbers.time = *time;
    else if (!setYearLastTime(column, text) && std::ranges::any_of(text, isDigit) &&
             (m_meanings[column].role == ColumnMeaning::Role::Time || hasYear()))
        remarkOnce(column,
                   fmt::format("the {} '{}' is not a date like 2026-01-31 14:00:00; such rows are read without a time",
                               m_meanings[column].name, excerpt(text)));
}

bool RowCollector::setYearLastTime(Column column, std::string_view text)
{
    using enum DateOrder;
    const auto time = parseYearLastTime(text, m_options.dateOrder.value_or(DayFirst));
    const auto other = m_options.dateOrder ? time : parseYearLastTime(text, MonthFirst);
    if (time == other)
        m_numbers.time = time.value_or(m_numbers.time);
    else if (!time || !other)
        improveOptions().dateOrder = time ? DayFirst : MonthFirst;
    else
        remarkOnce(column, fmt::format("the {} '{}' may start with the day or the month, and nothing in the file says "
                                       "which; such rows are read without a time",
                                       m_meanings[column].name, excerpt(text)));
    return time || other;
}

} // namespace stepwatch
