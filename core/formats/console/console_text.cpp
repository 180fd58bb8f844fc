#include "stepwatch/formats/console/console_text.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>

namespace stepwatch {
namespace {

std::size_t escapeLength(std::string_view text)
{
    if (text.starts_with("\x1b]"))
        return std::min(text.find_first_of("\a\\"), text.size() - 1) + 1;
    if (!text.starts_with("\x1b["))
        return std::min<std::size_t>(2, text.size());
    const auto* const last = std::find_if(text.begin() + 2, text.end(), [](char c) { return c >= '@' && c <= '~'; });
    return std::min(static_cast<std::size_t>(last - text.begin()) + 1, text.size());
}

/// torchrun's `[rank0]:` and `[default0]:`, mpirun's `[1,0]<stdout>:`, srun's `0: ` and Ray's `(Worker pid=1)`.
bool skipLauncherPrefix(std::string_view& line, LauncherPrefix* prefix)
{
    ConsoleScanner scanner(line);
    LauncherPrefix seen;
    bool found = false;
    if (scanner.take("[rank") || scanner.take("[default")) {
        scanner.skipSpaces();
        seen.rank = scanner.takeCount();
        found = seen.rank && scanner.take("]");
        scanner.take(":");
    } else if (scanner.take("[")) {
        seen.rank = scanner.takeCount() && scanner.take(",") ? scanner.takeCount() : std::nullopt;
        found = seen.rank && scanner.take("]<std") && scanner.takeThrough(">:");
    } else if (scanner.take("(")) {
        found = contains(scanner.takeThrough(")").value_or(""), "pid=");
    } else {
        scanner.skipSpaces();
        seen = {scanner.takeCount(), true};
        found = seen.rank && scanner.take(":") && scanner.rest().starts_with(' ');
    }
    if (!found)
        return false;
    if (prefix != nullptr && seen.rank)
        *prefix = seen;
    // One space may be the launcher's; an indent of four, or a tab, is the trainer's.
    if (!scanner.rest().starts_with("    ") || scanner.rest().starts_with("     "))
        scanner.take(" ");
    line = scanner.rest();
    return true;
}

std::size_t digitRun(std::string_view text, std::size_t from)
{
    std::size_t end = from;
    while (end < text.size() && isDigit(text[end]))
        ++end;
    return end - from;
}

/// tqdm does not end its line, so whatever is printed next follows the bar.
void skipProgressBar(std::string_view& line)
{
    const std::size_t bar = line.substr(0, 200).find("%|");
    const std::size_t times = bar == std::string_view::npos ? bar : line.find(" [", bar);
    const std::size_t end = times == std::string_view::npos ? times : line.find(']', times);
    if (end != std::string_view::npos && !trimmed(line.substr(end + 1)).empty())
        line = trimmed(line.substr(end + 1));
}

bool endsValue(std::string_view rest)
{
    return rest.empty() || isSpace(rest.front()) || contains("|,;)]}\"'", rest.substr(0, 1));
}

/// The name at the end of `text`, less any earlier pair whose value was a word, as in `phase=train loss`.
std::string_view lastName(std::string_view text)
{
    text = trimmed(text);
    const std::size_t mark = text.find_last_of(":=");
    if (mark != std::string_view::npos && text.find_first_of("[(") > mark) {
        const std::size_t gap = text.find(' ', text.find_first_not_of(' ', mark + 1));
        if (gap != std::string_view::npos)
            text.remove_prefix(gap);
    }
    return text.substr(std::min(text.find_first_not_of(" ,;-"), text.size()));
}

/// nanoGPT and its kin print `loss 3.2, time 12ms`.
void readBarePairs(std::string_view text, const std::function<void(std::string_view, double)>& onPair)
{
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(", ", start), text.size());
        const std::string_view pair = trimmed(text.substr(start, end - start));
        const std::size_t gap = pair.rfind(' ');
        const auto value = gap == std::string_view::npos ? std::nullopt : parsePrintedNumber(pair.substr(gap));
        if (value && isLetter(pair.front()) && std::ranges::count(pair, ' ') <= 2 &&
            pair.find_first_of(":=") == std::string_view::npos)
            onPair(trimmed(pair.substr(0, gap)), *value);
        start = end + 2;
    }
}

} // namespace

std::size_t decimalCommaLength(std::string_view text)
{
    const std::size_t sign = text.starts_with('-') ? 1 : 0;
    const std::size_t comma = sign + digitRun(text, sign);
    if (comma == sign || !text.substr(comma).starts_with(',') || digitRun(text, comma + 1) == 0)
        return 0;
    const std::size_t end = comma + 1 + digitRun(text, comma + 1);
    return text.substr(end).starts_with(',') && digitRun(text, end + 1) > 0 ? 0 : end;
}

std::string_view withPlainPunctuation(std::string_view line, std::string& scratch)
{
    constexpr std::string_view noBreakSpace = "\u00A0";
    if (!contains(line, "\xEF\xBC") && !contains(line, noBreakSpace))
        return line;
    std::string plain;
    while (!line.empty()) {
        if (skipPrefix(line, "：")) {
            plain += ':';
        } else if (skipPrefix(line, "，")) {
            plain += ", ";
        } else if (skipPrefix(line, noBreakSpace)) {
            plain += ' ';
        } else {
            plain += line.front();
            line.remove_prefix(1);
        }
    }
    return scratch = std::move(plain);
}

std::string_view afterLostBytes(std::string_view line)
{
    return contains(line, {"\0", 1}) ? line.substr(line.rfind('\0') + 1) : line;
}

std::string_view withoutTornStart(std::string_view line, std::string_view lineBefore)
{
    constexpr std::string_view opening = "step: ";
    constexpr std::size_t longestHalf = 4 * limits::kibibyte;
    if (!line.starts_with(opening))
        return line;
    for (std::size_t at = line.find(opening, 1); at < longestHalf; at = line.find(opening, at + 1)) {
        const std::string_view before = line.substr(0, at);
        const std::string_view half = trimmed(before.substr(before.rfind('|') + 1));
        const std::size_t colon = half.rfind(':');
        const bool inValue = colon != std::string_view::npos &&
                             half.find_first_not_of(" 0123456789.e+-KMBTPE", colon + 1) == std::string_view::npos;
        const std::string name = "| " + std::string(half);
        const bool inName = contains(lineBefore, name) && !contains(lineBefore, name + "step: ") &&
                            !contains(lineBefore, name + " step: ");
        if ((inValue || inName) && contains(line.substr(at), " | "))
            return line.substr(at);
    }
    return line;
}

std::string_view withoutEscapes(std::string_view line, std::string& scratch)
{
    if (line.find('\x1b') != std::string_view::npos || line.starts_with('\0')) {
        scratch.clear();
        while (!line.empty()) {
            if (line.front() != '\x1b' && line.front() != '\0')
                scratch += line.front();
            line.remove_prefix(line.front() == '\x1b' ? escapeLength(line) : 1);
        }
        line = scratch;
    }
    return line;
}

std::string_view withoutConsoleNoise(std::string_view line, std::string& scratch, Bars bars, LauncherPrefix* prefix)
{
    line = withoutEscapes(line, scratch);
    // Files joined with `cat` have byte order marks in the middle.
    skipPrefix(line, "\xEF\xBB\xBF");
    // A terminal echoes a cursor key that is pressed during training as the four characters `^[[A`.
    while (line.starts_with("^[[") && line.size() > 3 && isLetter(line[3]))
        line.remove_prefix(4);
    if (bars == Bars::Drop && !line.starts_with('{'))
        skipProgressBar(line);
    for (int prefixes = 0; prefixes < 3 && skipLauncherPrefix(line, prefix);)
        ++prefixes;
    return line;
}

void ConsoleScanner::skipSpaces()
{
    while (!m_rest.empty() && isSpace(m_rest.front()))
        m_rest.remove_prefix(1);
}

bool ConsoleScanner::takeIgnoringCase(std::string_view lowerLiteral)
{
    if (lowerCase(m_rest.substr(0, lowerLiteral.size())) != lowerLiteral)
        return false;
    m_rest.remove_prefix(lowerLiteral.size());
    return true;
}

std::optional<std::string_view> ConsoleScanner::takeThrough(std::string_view literal)
{
    const std::size_t at = m_rest.find(literal);
    if (at == std::string_view::npos)
        return std::nullopt;
    return std::exchange(m_rest, m_rest.substr(at + literal.size())).substr(0, at);
}

std::string_view ConsoleScanner::takeDigitGroups()
{
    const std::size_t sign = m_rest.starts_with('-') || m_rest.starts_with('+') ? 1 : 0;
    const std::size_t leading = digitRun(m_rest, sign);
    std::size_t end = sign + leading;
    const bool mayBeGrouped = leading >= 1 && leading <= 3 && m_rest[sign] != '0';
    while (mayBeGrouped && m_rest.substr(end).starts_with(',') && digitRun(m_rest, end + 1) == 3)
        end += 4;
    return std::exchange(m_rest, m_rest.substr(end)).substr(0, end);
}

std::optional<Step> ConsoleScanner::takeCount()
{
    ConsoleScanner ahead = *this;
    std::string digits(ahead.takeDigitGroups());
    std::erase(digits, ',');
    const auto count = parseInteger(digits);
    if (count)
        *this = ahead;
    return count;
}

std::optional<double> ConsoleScanner::takeWrappedNumber()
{
    ConsoleScanner ahead(m_rest.substr(0, 200));
    if (m_rest.empty() || isDigit(m_rest.front()))
        return std::nullopt;
    if (!ahead.take("tensor(") && !ahead.take("np.float32(") && !ahead.take("np.float64("))
        return std::nullopt;
    const std::string_view inside = ahead.takeThrough(")").value_or("");
    const auto value = parseDouble(inside.substr(0, inside.find(',')));
    if (value)
        m_rest.remove_prefix(static_cast<std::size_t>(ahead.m_rest.data() - m_rest.data()));
    return value;
}

std::optional<double> ConsoleScanner::takeMagnitude()
{
    if (const auto wrapped = takeWrappedNumber())
        return wrapped;
    ConsoleScanner ahead = *this;
    std::string digits(ahead.takeDigitGroups());
    std::erase(digits, ',');
    std::string_view& rest = ahead.m_rest;
    const auto keep = [&](std::size_t length) { digits += std::exchange(rest, rest.substr(length)).substr(0, length); };
    int exponent = 0;
    const bool mayBeWord = digits.empty() || !isDigit(digits.back());
    if (mayBeWord && ahead.takeIgnoringCase("nan")) {
        digits += "nan";
    } else if (mayBeWord && (ahead.takeIgnoringCase("infinity") || ahead.takeIgnoringCase("inf"))) {
        digits += "inf";
        ahead.take("E");
    } else {
        if (rest.starts_with('.'))
            keep(1 + digitRun(rest, 1));
        const std::size_t mark = rest.size() > 1 && (rest[1] == '-' || rest[1] == '+') ? 2 : 1;
        if ((rest.starts_with('e') || rest.starts_with('E')) && digitRun(rest, mark) > 0)
            keep(mark + digitRun(rest, mark));
        else if (!rest.empty() && endsValue(rest.substr(1)))
            exponent = suffixExponent(rest.front() == 'k' ? 'K' : rest.front());
        rest.remove_prefix(exponent == 0 ? 0 : 1);
    }
    const auto value = parseScaled(digits, exponent);
    if (value)
        m_rest = rest;
    return value;
}

std::optional<double> ConsoleScanner::takeNumber()
{
    if (const auto wrapped = takeWrappedNumber())
        return wrapped;
    ConsoleScanner ahead = *this;
    const auto value = ahead.takeMagnitude();
    const std::string_view rest = ahead.rest();
    // `3,25` has a decimal comma or is a list; either way it is not 3.
    if (rest.starts_with(',') && digitRun(rest, 1) > 0)
        return std::nullopt;
    const std::string_view unit = rest.substr(0, rest.find_first_of(" \t|,;"));
    if (!isOneOf(unit, {"",  "%",  "s",  "ms", "us",  "ns",  "m",   "min",  "h",    "sec",
                        "x", "KB", "MB", "GB", "KiB", "MiB", "GiB", "it/s", "s/it", "tok/s"}))
        return std::nullopt;
    if (value)
        m_rest = rest.substr(unit.size());
    return value;
}

std::string ConsoleScanner::takePairs(const std::function<void(std::string_view, double)>& onPair)
{
    std::string unclear;
    for (std::string_view segment : split(std::exchange(m_rest, {}), '|')) {
        bool found = false;
        for (std::size_t mark = segment.find_first_of(":="); mark != std::string_view::npos;
             mark = segment.find_first_of(":=", mark)) {
            ConsoleScanner after(segment.substr(++mark));
            after.skipSpaces();
            const auto value = after.takeNumber();
            const std::string_view name = value ? lastName(segment.substr(0, mark - 1)) : std::string_view();
            if (const std::size_t length = value || !unclear.empty() ? 0 : decimalCommaLength(after.rest()); length > 0)
                unclear = std::string(lastName(segment.substr(0, mark - 1)))
                              .append(": ")
                              .append(after.rest().substr(0, length));
            // The end of a clock time such as `eta: 00:12` is no value.
            if (!value || (!name.empty() && isDigit(name.back()) && name.find(':') != std::string_view::npos &&
                           name.find(' ') != std::string_view::npos))
                continue;
            if (!name.empty())
                onPair(name, *value);
            found = true;
            segment = after.rest();
            mark = 0;
        }
        if (!found)
            readBarePairs(segment, onPair);
    }
    return unclear;
}

std::optional<double> parsePrintedNumber(std::string_view text)
{
    text = trimmed(text);
    // Most numbers have no suffix, unit or commas.
    if (const auto plain = !text.empty() && isDigit(text.back()) ? parseDouble(text) : std::nullopt)
        return plain;
    ConsoleScanner scanner(text);
    const auto value = scanner.takeNumber();
    return scanner.rest().empty() ? value : std::nullopt;
}

} // namespace stepwatch
