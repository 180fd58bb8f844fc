#include "stepwatch/formats/console/printed_tokens.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_text.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

namespace stepwatch {
namespace {

constexpr std::size_t longestGroup = 400;

std::string_view takeLetters(std::string_view& text)
{
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isLetter) - text.begin());
    return std::exchange(text, text.substr(length)).substr(0, length);
}

bool digitFollows(std::string_view text, std::string_view marks)
{
    return text.size() > 1 && isDigit(text[1]) && marks.find(text.front()) != std::string_view::npos;
}

/// Takes the unit, and says whether the number ends there: `1.2.3`, `3x3` and `2026-01` are no numbers.
bool takeUnit(std::string_view& text, double value)
{
    if (text.empty() || text.front() == ' ')
        return true;
    const std::string_view unit = takeLetters(text);
    skipPrefix(text, "%");
    // `info` and `nano` start like numbers.
    if (unit.size() > 10 || (!std::isfinite(value) && !isOneOf(unit, {"", "s", "ms"})))
        return false;
    // DeepSpeed separates its counters with slashes: `epoch=0/micro_step=10`.
    if (text.starts_with('/') && text.size() > 1 && isLetter(text[1])) {
        const std::size_t end = std::min(text.find_first_of(" \t,;|)]=:"), text.size());
        const bool isName = text.substr(end).starts_with('=');
        text.remove_prefix(isName ? 1 : end);
        return true;
    }
    return text.empty() || !(isDigit(text.front()) || text.front() == '_' || digitFollows(text, ":.-/,"));
}

std::optional<PrintedNumber> takeNumberAndUnit(std::string_view& text)
{
    ConsoleScanner scanner(text);
    const std::optional<double> value = scanner.takeMagnitude();
    std::string_view rest = scanner.rest();
    const std::string_view printed = text.substr(0, text.size() - rest.size());
    const std::string_view unit = rest;
    if (!value || !takeUnit(rest, *value))
        return std::nullopt;
    text = rest;
    return PrintedNumber{*value, printed, PrintedUnit::in(unit)};
}

std::optional<PrintedNumber> takeCompoundDuration(std::string_view& text)
{
    std::string_view rest = text;
    std::string_view end = text;
    double seconds = 0;
    for (std::optional<PrintedNumber> part;
         (part = takeNumberAndUnit(rest)) && part->unit.kind == PrintedUnit::Kind::Time; skipPrefix(rest, " ")) {
        seconds += part->value * part->unit.size;
        end = rest;
    }
    if (end.size() == text.size())
        return std::nullopt;
    const std::string_view printed = text.substr(0, text.size() - end.size());
    text = end;
    return PrintedNumber{seconds, printed, {PrintedUnit::Kind::Time, 1}};
}

/// Nearly every number is digits and a point, perhaps in `ms`, with a separator or the next pair behind it.
std::optional<PrintedNumber> takePlainNumber(std::string_view& text)
{
    if (text.empty() || !(isDigit(text.front()) || text.front() == '-'))
        return std::nullopt;
    double value = 0;
    const auto [stop, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    std::string_view rest(stop, text.data() + text.size());
    const PrintedUnit unit = skipPrefix(rest, "ms") ? PrintedUnit{PrintedUnit::Kind::Time, 1e-3} : PrintedUnit();
    std::string_view next = rest;
    bool isPlain = next.empty() || next.front() == '}' || skipPrefix(next, " |") || skipPrefix(next, ", ");
    if (!isPlain && skipPrefix(next, " ") && !next.empty() && isLetter(next.front())) {
        const auto* const end = std::ranges::find_if_not(next, [](char c) { return isLetter(c) || c == '_'; });
        isPlain = end != next.end() && (*end == ':' || *end == '=');
    }
    if (error != std::errc{} || !isPlain)
        return std::nullopt;
    const std::string_view printed(text.data(), stop);
    text = rest;
    return PrintedNumber{value, printed, unit};
}

std::optional<PrintedNumber> takeUniformList(std::string_view& text)
{
    const std::size_t closing = text.substr(0, longestGroup).find(']');
    if (closing == std::string_view::npos)
        return std::nullopt;
    std::optional<PrintedNumber> first;
    for (std::string_view item : split(text.substr(1, closing - 1), ',')) {
        item = trimmed(item);
        const auto number = takeNumberAndUnit(item);
        if (!number || !item.empty() || (first && !sameValue(first->value, number->value)))
            return std::nullopt;
        first = first.value_or(*number);
    }
    text.remove_prefix(closing + 1);
    return first;
}

std::optional<PrintedNumber> takeShareOfTotal(std::string_view& text)
{
    ConsoleScanner scanner(text);
    const bool isFraction = scanner.takeCount() && scanner.take("/") && scanner.takeCount() && scanner.take(" (");
    std::string_view rest = scanner.rest();
    const auto share = isFraction ? takeNumberAndUnit(rest) : std::nullopt;
    if (!share || !skipPrefix(rest, ")"))
        return std::nullopt;
    text = rest;
    return share;
}

void takeWhatFollows(PrintedNumber& number, std::string_view& text)
{
    ConsoleScanner scanner(text);
    scanner.take(" ");
    const std::string_view next = scanner.rest();
    if (next.empty() || next.front() == '|' || next.front() == ',')
        return;
    if (scanner.take("+/-") || scanner.take("+-") || scanner.take("+") || scanner.take("±")) {
        scanner.skipSpaces();
        text = scanner.takeMagnitude() ? scanner.rest() : text;
    } else if (scanner.take("/ ")) {
        std::string_view rest = scanner.rest();
        if (const auto second = takeNumberAndUnit(rest); second && contains(second->text, ".")) {
            number.second = second->value;
            text = rest;
        }
    } else if (scanner.take("(")) {
        scanner.skipSpaces();
        const std::size_t closing = next.substr(0, longestGroup).find(')');
        if (!startsWithNumber(scanner.rest()) || closing == std::string_view::npos)
            return;
        text = next.substr(closing + 1);
        const auto mean = scanner.takeMagnitude();
        number.mean = scanner.take(")") ? mean : std::nullopt;
    } else if (const std::string_view word = next.substr(0, next.substr(0, 24).find_first_of(" \t,;|)]:="));
               !next.substr(word.size()).starts_with(':') && !next.substr(word.size()).starts_with('=') &&
               isUnitWord(word) && !startsWithNumber(trimmed(next.substr(word.size(), 24)))) {
        text = next.substr(word.size());
        number.unit = number.unit == PrintedUnit() ? PrintedUnit::in(word) : number.unit;
    }
}

} // namespace

bool startsWithNumber(std::string_view text)
{
    if (text.starts_with('-') || text.starts_with('+'))
        text.remove_prefix(1);
    if (text.empty())
        return false;
    if (isDigit(text.front()) || digitFollows(text, ".") || skipPrefix(text, "tensor(") || skipPrefix(text, "np.float"))
        return true;
    const char first = static_cast<char>(text.front() | 0x20);
    return (first == 'n' || first == 'i') && (text.size() == 3 || (text.size() > 3 && !isLetter(text[3]))) &&
           isOneOf(lowerCase(text.substr(0, 3)), {"nan", "inf"});
}

bool startsWithDuration(std::string_view text)
{
    const std::size_t digits = text.substr(0, 8).find_first_not_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos)
        return false;
    text.remove_prefix(digits);
    if (digitFollows(text, ":"))
        return true;
    skipPrefix(text, " ");
    const bool isLargeUnit = isOneOf(takeLetters(text), {"d", "day", "days", "h", "m", "min"});
    skipPrefix(text, ",");
    skipPrefix(text, " ");
    return isLargeUnit && !text.empty() && isDigit(text.front());
}

std::optional<PrintedCount> takePrintedCount(std::string_view& text, bool mayBeFractional)
{
    ConsoleScanner scanner(text);
    const bool bracketed = scanner.take("[") || scanner.take("(");
    const bool quoted = scanner.take("\"") || scanner.take("'");
    scanner.take("#");
    scanner.skipSpaces();
    const std::string_view start = scanner.rest();
    const std::optional<Step> whole = scanner.takeCount();
    if (!whole)
        return std::nullopt;
    PrintedCount count{*whole, static_cast<double>(*whole), {}};
    // fairseq prints a millionth update as `1e+06`.
    if (digitFollows(scanner.rest(), ".") || scanner.rest().starts_with("e+")) {
        scanner = ConsoleScanner(start);
        count.exact = scanner.takeMagnitude().value_or(notANumber);
        if (!std::isfinite(count.exact) || !(mayBeFractional || wholeStep(count.exact)))
            return std::nullopt;
        count.whole = clampedStep(count.exact);
    }
    ConsoleScanner ahead = scanner;
    ahead.skipSpaces();
    if (ahead.take("/") || ahead.take("of ") || ahead.take("out of ")) {
        ahead.skipSpaces();
        count.total = ahead.takeCount();
        // Keras does not know the length of a generator.
        if (count.total || ahead.take("Unknown") || ahead.take("?"))
            scanner = ahead;
    }
    // In `epoch 1,100/300`, the comma separates two counters.
    if (const std::size_t comma = start.substr(0, 4).find(',');
        comma != std::string_view::npos && count.total && count.whole > count.total) {
        text = start.substr(comma);
        const Step first = parseInteger(start.substr(0, comma)).value_or(0);
        return PrintedCount{first, static_cast<double>(first), {}};
    }
    std::string_view rest = scanner.rest();
    if (!rest.empty() && (isLetter(rest.front()) || rest.front() == '%' || digitFollows(rest, ":./-")))
        return std::nullopt;
    if (quoted && !skipPrefix(rest, "\""))
        skipPrefix(rest, "'");
    count.isClosed = bracketed && (skipPrefix(rest, "]") || skipPrefix(rest, ")"));
    // What else is in the brackets restates the count: `[640/60000 (1%)]`.
    if (const std::size_t share = rest.starts_with(" (") ? rest.substr(0, 14).find("%)") : std::string_view::npos;
        share != std::string_view::npos)
        rest.remove_prefix(share + 2);
    if (rest.size() > 1 && rest.front() == '/' && isLetter(rest[1]))
        rest.remove_prefix(1);
    text = rest;
    return count;
}

std::optional<PrintedNumber> takePrintedValue(std::string_view& text)
{
    if (auto plain = takePlainNumber(text))
        return plain;
    if (text.starts_with('['))
        return takeUniformList(text);
    std::string_view rest = text;
    const bool quoted = skipPrefix(rest, "\"") || skipPrefix(rest, "'");
    if (startsWithDuration(rest))
        return quoted ? std::nullopt : takeCompoundDuration(text);
    auto number = takeNumberAndUnit(rest);
    if (!number)
        return takeShareOfTotal(text);
    if (quoted && !skipPrefix(rest, text.substr(0, 1)))
        return std::nullopt;
    takeWhatFollows(*number, rest);
    text = rest;
    return number;
}

std::optional<PrintedNumber> takeSlashedPair(std::string_view& text)
{
    ConsoleScanner scanner(text);
    const std::optional<double> first = scanner.takeMagnitude();
    const std::string_view printed = text.substr(0, text.size() - scanner.rest().size());
    std::string_view rest = scanner.rest();
    const auto second = first && skipPrefix(rest, "/") ? takeNumberAndUnit(rest) : std::nullopt;
    if (!second)
        return std::nullopt;
    text = rest;
    const bool isTotal = !contains(second->text, ".") || second->unit != PrintedUnit();
    return PrintedNumber{*first, printed, second->unit, {}, isTotal ? std::nullopt : std::optional(second->value)};
}

std::string_view takeText(std::string_view& text)
{
    const std::string_view all = text;
    constexpr std::string_view openings = "\"'[({";
    constexpr std::string_view closings = "\"'])}";
    const std::size_t kind = text.empty() ? std::string_view::npos : openings.find(text.front());
    const std::size_t closing = kind == std::string_view::npos ? kind : text.substr(0, 4096).find(closings[kind], 1);
    if (closing != std::string_view::npos) {
        text.remove_prefix(closing + 1);
    } else {
        for (bool goesOn = true; goesOn;) {
            const bool isDuration = startsWithDuration(text);
            text.remove_prefix(std::min(text.find_first_of(" \t,;|}]"), text.size()));
            goesOn = isDuration && (skipPrefix(text, " days, ") || skipPrefix(text, " day, ") ||
                                    (digitFollows(text, " ") && skipPrefix(text, " ")));
        }
    }
    return all.substr(0, all.size() - text.size());
}

} // namespace stepwatch
