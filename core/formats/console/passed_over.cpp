#include "stepwatch/formats/console/passed_over.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/line_prefix.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace stepwatch {
namespace {

/// The first number with a decimal point that is no part of a time, a version or an address.
std::string_view firstDecimalIn(std::string_view text)
{
    for (std::size_t start = text.find_first_of("0123456789"); start != std::string_view::npos;) {
        const std::size_t end = std::min(text.find_first_not_of("0123456789.:", start), text.size());
        const std::string_view number = text.substr(start, end - start);
        if (std::ranges::count(number, '.') == 1 && !contains(number.substr(0, number.size() - 1), ":") &&
            !number.ends_with('.'))
            return number;
        start = text.find_first_of("0123456789", end);
    }
    return {};
}

bool namesResult(std::string_view text)
{
    const std::string lower = lowerCase(text);
    return containsAny(lower, {"loss", "accuracy", "precision", "perplexity", "reward"});
}

} // namespace

std::string quotedLine(std::string_view line)
{
    constexpr std::size_t longest = 120;
    const std::string text = redactedText(trimmed(line).substr(0, 1000));
    std::size_t end = std::min(text.size(), longest);
    while (end > 0 && end < text.size() && isUtf8Continuation(text[end]))
        --end;
    return "'" + printable(asUtf8(text.substr(0, end))) + (end < text.size() ? "…'" : "'");
}

void PassedOverLines::Tally::add(std::size_t lineNumber, std::string_view text)
{
    if (count++ == 0)
        example = fmt::format("line {}: {}", lineNumber, quotedLine(text));
}

void PassedOverLines::addLikely(std::size_t lineNumber, std::string_view text)
{
    m_likely.add(lineNumber, text);
}

bool PassedOverLines::recursWithOtherNumbers(const ConsoleLine& line)
{
    constexpr std::size_t mostNames = 256;
    const auto hasDecimals = [](const PrintedValue& value) { return contains(value.text, "."); };
    if (line.standing == Standing::Setting || std::ranges::count_if(line.values, hasDecimals) < 2)
        return false;
    if (m_lastNumbers.size() == mostNames)
        m_lastNumbers.clear();
    const PrintedValue& first = *std::ranges::find_if(line.values, hasDecimals);
    double& last = m_lastNumbers.try_emplace(std::string(first.name), first.number).first->second;
    return !sameValue(std::exchange(last, first.number), first.number);
}

void PassedOverLines::addOther(std::size_t lineNumber, std::string_view text, const ConsoleLine& line)
{
    const std::string_view start = text.substr(0, 400);
    if (recursWithOtherNumbers(line) || (namesResult(start) && !firstDecimalIn(start).empty()))
        m_other.add(lineNumber, text);
}

std::string PassedOverLines::message() const
{
    const std::size_t count = m_likely.count + m_other.count;
    if (m_likely.count == 0 && count < 3)
        return {};
    return fmt::format("{} that may hold metrics {} not read in full, such as {}; a pattern (--pattern) can read {}",
                       counted(count, "line"), count == 1 ? "was" : "were",
                       (m_likely.count > 0 ? m_likely : m_other).example, count == 1 ? "it" : "them");
}

std::string_view recurringLineWithNumbers(std::string_view text)
{
    struct Shape {
        std::string_view example;
        std::string_view lastNumbers;
        std::size_t changes = 0;
    };

    TextMap<Shape> shapes;
    LineShape scanned;
    while (!text.empty()) {
        const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(std::min(whole.size() + 1, text.size()));
        scanned.scan(whole);
        const std::string_view message = withoutLoggerPrefix(scanned.text());
        const std::size_t decimal = message.find(blank::decimal);
        if (decimal == std::string_view::npos)
            continue;
        Shape& shape = shapes.try_emplace(std::string(message), Shape{whole}).first->second;
        const std::string_view number = scanned.cutOut()[SlotFinder(scanned.text()).slotIn(message.substr(decimal))];
        const std::string_view numbers(number.data(), whole.data() + whole.size());
        if (shape.lastNumbers != numbers)
            ++shape.changes;
        shape.lastNumbers = numbers;
        if (shape.changes == 4)
            return shape.example;
    }
    return {};
}

} // namespace stepwatch
