#include "stepwatch/formats/console/line_prefix.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_text.h"

#include <algorithm>

namespace stepwatch {
namespace {

constexpr std::size_t longestPrefix = 160;

bool isWordCharacter(char c)
{
    return isLetter(c) || isDigit(c) || c == '_';
}

double dateNear(std::string_view text)
{
    const std::size_t start = text.substr(0, 40).find("20");
    if (start == std::string_view::npos || text.size() < start + 19 || text[start + 13] != ':')
        return notANumber;
    text.remove_prefix(start);
    return parseIsoTime(text.substr(0, text.find_first_not_of("0123456789.,", 19))).value_or(notANumber);
}

/// The offset of the end of the log level's word; zero if there is none.
std::size_t endOfLevel(std::string_view start)
{
    for (const std::string_view level : {"INFO", "DEBUG", "WARNING", "CRITICAL", "SUCCESS"}) {
        const std::size_t at = start.find(level);
        const std::size_t end = at + level.size();
        if (at != std::string_view::npos && (at == 0 || !isWordCharacter(start[at - 1])) &&
            (end == start.size() || !isWordCharacter(start[end]))) {
            const std::size_t bracket = start.find_first_of("[]", end);
            const std::size_t opening = start.substr(0, at).find_last_of("[]");
            const bool isInBrackets = opening != std::string_view::npos && start[opening] == '[' &&
                                      bracket != std::string_view::npos && start[bracket] == ']';
            return isInBrackets ? bracket + 1 : end;
        }
    }
    return 0;
}

/// `[10]`, `[10/20]`, `[1, 2000]`, `[Epoch 3]` and `[loss: 2]` are data. `[Rank 0]` and `[10:00:00]` are not.
bool bracketHoldsData(std::string_view inside)
{
    if (inside.find_first_not_of("0123456789 /,") == std::string_view::npos)
        return std::ranges::count(inside, '/') < 2;
    if (contains(inside, ".py") || std::ranges::none_of(inside, isDigit))
        return false;
    const std::string lower = lowerCase(inside);
    const bool hasClock =
        std::ranges::count(inside, ':') >= 2 && isDigit(inside[inside.find(':') + 1]) && isDigit(inside.front());
    return !hasClock && (containsAny(lower, {"ep", "step", "iter", "batch", "round"}) || soundsMeasured(inside));
}

/// The offset of the extension in a source location such as `train.py:12`.
std::size_t findSourceLine(std::string_view text)
{
    return std::min({text.find(".py:"), text.find(".cpp:"), text.find(".cc:")});
}

/// Whether `word` names a logger: `trainer.py:157`, `__main__:train:42`, or after a level any word that a separator
/// follows.
bool isLoggerName(std::string_view word, std::string_view after, bool afterLevel)
{
    const std::size_t mark = word.find_first_of(":=");
    const std::size_t dot = word.find('.');
    if (word.empty() || isDigit(word.front()) || word.find_first_of("={'\"[") != std::string_view::npos)
        return false;
    if (contains(word, ".py") || findSourceLine(word) != std::string_view::npos ||
        (afterLevel && dot < mark && dot + 1 < word.size() && isLetter(word[dot + 1])))
        return true;
    const bool separated = after.starts_with(" - ") || after.starts_with(" | ");
    return afterLevel && separated && (mark == std::string_view::npos || std::ranges::count(word, ':') > 1);
}

/// `[Rank 1]`, `[GPU1]` and `[rank=1/8]` give the rank, and any other plain word is a tag.
void noteBracket(std::string_view inside, ConsoleLine& line)
{
    ConsoleScanner scanner(inside);
    if (scanner.takeIgnoringCase("rank") || scanner.takeIgnoringCase("gpu")) {
        const std::string_view rest = scanner.rest();
        line.rank = ConsoleScanner(rest.substr(std::min(rest.find_first_not_of(" :=_"), rest.size()))).takeCount();
    } else if (inside.size() <= 16 && std::ranges::all_of(inside, isWordCharacter)) {
        line.tag = inside;
    }
}

void noteLoggerName(std::string_view name, ConsoleLine& line)
{
    // A script's or a module's name says nothing about the split of a single line.
    if (const Split split = name.size() < 16 && !contains(name, ".") ? splitNamedIn(name) : Split::Unknown;
        split != Split::Unknown)
        line.label = split;
}

} // namespace

std::string_view withoutLoggerPrefix(std::string_view text, ConsoleLine& line)
{
    if (text.starts_with('{') || isOneOf(text.substr(0, text.find_first_of(" :=")), {"step", "Epoch"}))
        return text;
    const std::string_view start = text.substr(0, std::min(longestPrefix, text.find('{')));
    line.time = dateNear(text);
    const std::size_t level = endOfLevel(start);
    // fairseq names its logger just before the level: `[valid][INFO]`.
    if (const std::size_t gap = start.substr(0, level).rfind("]["); gap != std::string_view::npos) {
        const std::size_t opening = start.rfind('[', gap) + 1;
        noteLoggerName(start.substr(opening, gap - std::min(opening, gap)), line);
    }
    text.remove_prefix(level);
    // Python's default is `INFO:name:message`.
    if (const std::size_t colon = text.find(':', 1);
        level > 0 && text.starts_with(':') && colon < text.find(' ') && colon + 1 < text.size() &&
        !isDigit(text[colon + 1]) && !(text[colon + 1] == ' ' && text.find_first_of("0123456789", colon) == colon + 2))
        text.remove_prefix(colon + 1);
    for (bool named = false;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t:|>"), text.size()));
        const std::string_view word = text.substr(0, text.find_first_of(" \t"));
        const std::size_t closing = text.substr(0, longestPrefix).find(']');
        if (word == "-") {
            text.remove_prefix(1);
        } else if (text.starts_with('[') && closing != std::string_view::npos &&
                   !bracketHoldsData(text.substr(1, closing - 1))) {
            noteLoggerName(text.substr(1, closing - 1), line);
            noteBracket(text.substr(1, closing - 1), line);
            text.remove_prefix(closing + 1);
        } else if (isLoggerName(word, text.substr(word.size()), level > 0 && !named)) {
            noteLoggerName(word, line);
            text.remove_prefix(word.size());
            named = true;
        } else if (const std::size_t source = level > 0 || named ? std::string_view::npos : findSourceLine(start);
                   source != std::string_view::npos && start.data() + source > text.data() &&
                   std::ranges::count(start.substr(0, source), ':') >= 2) {
            // glog: `I0105 10:00:00.123 4100 train.py:12] message`.
            text.remove_prefix(static_cast<std::size_t>(start.data() + source - text.data()));
        } else {
            return text;
        }
    }
}

} // namespace stepwatch
