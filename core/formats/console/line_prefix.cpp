#include "stepwatch/formats/console/line_prefix.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/printed_words.h"

namespace stepwatch {
namespace {

constexpr std::size_t longestPrefix = 140;
constexpr std::size_t nowhere = std::string_view::npos;

bool isWordCharacter(char c)
{
    return isLetter(c) || isDigit(c) || c == '_';
}

bool isClockOrDate(char c)
{
    return c == blank::clock || c == blank::date;
}

/// The offset of the end of the log level's word; zero if there is none.
std::size_t endOfLevel(std::string_view start)
{
    for (const std::string_view level : {"INFO", "DEBUG", "WARNING", "CRITICAL", "SUCCESS"}) {
        const std::size_t at = start.find(level);
        const std::size_t end = at + level.size();
        if (at != nowhere && (at == 0 || !isWordCharacter(start[at - 1])) &&
            (end == start.size() || !isWordCharacter(start[end]))) {
            const std::size_t bracket = start.find_first_of("[]", end);
            const std::size_t opening = start.substr(0, at).find_last_of("[]");
            const bool isInBrackets =
                opening != nowhere && start[opening] == '[' && bracket != nowhere && start[bracket] == ']';
            return isInBrackets ? bracket + 1 : end;
        }
    }
    return 0;
}

/// The offset of the extension in a source location such as `train.py:12`.
std::size_t findSourceLine(std::string_view text)
{
    return std::min({text.find(".py:"), text.find(".cpp:"), text.find(".cc:")});
}

/// `[10]`, `[10/20]`, `[1, 2000]`, `[Epoch 3]` and `[loss: 2]` are data. `[Rank 0]` and `[10:00:00]` are not.
bool bracketHoldsData(std::string_view inside)
{
    if (std::ranges::none_of(inside, blank::isNumber) || contains(inside, ".py") || isClockOrDate(inside.front()))
        return false;
    if (std::ranges::none_of(inside, isLetter))
        return std::ranges::count(inside, '/') < 2;
    const std::string_view firstWord(inside.begin(), std::ranges::find_if_not(inside, isLetter));
    return containsAny(lowerCase(inside), {"ep", "step", "iter", "batch", "round"}) || soundsMeasured(inside) ||
           namesTraining(firstWord) || splitNamedIn(firstWord) != Split::Unknown;
}

/// Whether `word` names a logger: `trainer.py:157`, `__main__:train:42`, or after a level any word that a separator
/// follows.
bool isLoggerName(std::string_view word, std::string_view after, bool afterLevel)
{
    const std::size_t mark = word.find_first_of(":=");
    const std::size_t dot = word.find('.');
    if (word.empty() || blank::hasSlot(word.front()) || word.find_first_of("={'\"[") != nowhere)
        return false;
    if (contains(word, ".py") || findSourceLine(word) != nowhere ||
        (afterLevel && dot < mark && dot + 1 < word.size() && isLetter(word[dot + 1])))
        return true;
    const bool separated = after.starts_with(" - ") || after.starts_with(" | ");
    return afterLevel && separated && (mark == nowhere || std::ranges::count(word, ':') > 1) &&
           !blank::hasSlot(mark == nowhere ? word.back() : ' ');
}

void noteLoggerName(std::string_view name, LineTemplate& form)
{
    // A script's or a module's name says nothing about the split of a single line.
    if (const Split split = name.size() < 16 && !contains(name, ".") ? splitNamedIn(name) : Split::Unknown;
        split != Split::Unknown)
        form.label = split;
}

/// `[Rank 1]`, `[GPU1]` and `[rank=1/8]` give the rank, and any other plain word is a tag.
void noteBracket(std::string_view inside, const SlotFinder& slots, LineTemplate& form)
{
    noteLoggerName(inside, form);
    const std::string lower = lowerCase(inside);
    if (std::string_view rest = lower; skipPrefix(rest, "rank") || skipPrefix(rest, "gpu")) {
        if (const std::size_t at = rest.find_first_not_of(" :="); at != nowhere && rest[at] == blank::whole)
            form.rank = slots.slotIn(inside);
    } else if (inside.size() <= 16 && std::ranges::all_of(inside, isWordCharacter)) {
        form.words = inside;
    }
}

} // namespace

std::string_view withoutLoggerPrefix(std::string_view text, const SlotFinder& slots, LineTemplate& form)
{
    if (text.starts_with('{') || counterWord(text.substr(0, text.find_first_of(" :="))) != CounterWord::None)
        return text;
    const std::string_view start = text.substr(0, std::min(longestPrefix, text.find('{')));
    if (const std::size_t date = start.substr(0, 40).find(blank::date); date != nowhere)
        form.time = slots.slotIn(start.substr(date));
    const std::size_t level = endOfLevel(start);
    // The logger may be named just before the level: `[valid][INFO]`.
    if (const std::size_t gap = start.substr(0, level).rfind("]["); gap != nowhere) {
        const std::size_t opening = start.rfind('[', gap) + 1;
        noteLoggerName(start.substr(opening, gap - std::min(opening, gap)), form);
    }
    text.remove_prefix(level);
    // Python's default is `INFO:name:message`.
    if (const std::size_t colon = text.find(':', 1);
        level > 0 && text.starts_with(':') && colon < text.find(' ') && !startsWithForm(text.substr(colon), ": ~"))
        text.remove_prefix(colon + 1);
    // glog has no level: `I0105 10:00:00.123 4100 train.py:12] message`.
    if (const std::size_t source = findSourceLine(start);
        level == 0 && source != nowhere && std::ranges::any_of(start.substr(0, source), isClockOrDate))
        text.remove_prefix(source);
    for (bool named = false;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t:|>"), text.size()));
        const std::string_view word = text.substr(0, text.find_first_of(" \t"));
        const std::size_t closing = text.substr(0, longestPrefix).find(']');
        if (word == "-" || (!word.empty() && isClockOrDate(word.front()))) {
            text.remove_prefix(1);
        } else if (text.starts_with('[') && closing != nowhere && !bracketHoldsData(text.substr(1, closing - 1))) {
            noteBracket(text.substr(1, closing - 1), slots, form);
            text.remove_prefix(closing + 1);
        } else if (isLoggerName(word, text.substr(word.size()), level > 0 && !named)) {
            noteLoggerName(word, form);
            text.remove_prefix(word.size());
            named = true;
        } else {
            return text;
        }
    }
}

std::string_view withoutLoggerPrefix(std::string_view shape)
{
    LineTemplate unused;
    return withoutLoggerPrefix(shape, SlotFinder(shape), unused);
}

} // namespace stepwatch
