#include "stepwatch/formats/console/value_grammar.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/printed_words.h"

#include <utility>

namespace stepwatch {
namespace {

/// The most bytes that are searched for a closing bracket, so that a line takes time proportional to its length.
constexpr std::size_t longestGroup = 400;

std::string_view takeLetters(std::string_view& text)
{
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isLetter) - text.begin());
    return std::exchange(text, text.substr(length)).substr(0, length);
}

bool skipThrough(std::string_view& text, char closing)
{
    const std::size_t at = text.substr(0, longestGroup).find(closing);
    text.remove_prefix(at + 1);
    return at != std::string_view::npos;
}

bool skipWrapper(std::string_view& text)
{
    return std::ranges::any_of(std::array{"tensor([", "tensor(", "np.float32(", "np.float64(", "array([", "array("},
                               [&](std::string_view wrapper) { return skipPrefix(text, wrapper); });
}

/// Takes the unit, and says whether the number ends there: `3x3`, `1-2` and `3,25` are no numbers.
bool skipUnit(std::string_view& text)
{
    // The next name may follow with no space, as in `acc: 0.9data_time: 0.1`.
    const std::size_t nameEnd = text.substr(0, 64).find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
    if (nameEnd != std::string_view::npos && nameEnd > 2 && isLetter(text[0]) &&
        contains(":=", text.substr(nameEnd, 1)) && !isUnitWord(text.substr(0, nameEnd)) &&
        startsWithForm(text.substr(nameEnd + 1), " ~"))
        return true;
    // `0.5f` and `{loss:.4f}` are source code.
    const std::string_view unit = takeLetters(text);
    const bool isUnit = unit.size() <= 10 && unit != "f";
    skipPrefix(text, "%");
    // A slash begins a rate's unit, or the next pair, as in `epoch=0/micro_step=10`.
    if (text.size() > 1 && text[0] == '/' && isLetter(text[1])) {
        const std::size_t end = std::min(text.substr(0, longestGroup).find_first_of(" \t,;|)]=:"), text.size());
        text.remove_prefix(text.substr(end).starts_with('=') ? 1 : end);
        return isUnit;
    }
    const std::string_view next = text.substr(text.substr(0, 1).find_first_of(":-/,") == 0 ? 1 : 0, 1);
    return isUnit && !text.starts_with('_') && (next.empty() || !(blank::hasSlot(next[0]) || isDigit(text[0])));
}

std::optional<ValueForm> takeNumberAndUnit(std::string_view& shape, const SlotFinder& slots)
{
    std::string_view rest = shape;
    const bool isWrapped = skipWrapper(rest);
    skipPrefix(rest, "+");
    ValueForm form{{.slot = slots.slotIn(rest)}};
    if (!skipForm(rest, "~"))
        return std::nullopt;
    const std::string_view afterNumber = rest;
    if (isWrapped ? startsWithForm(rest, ", ~") || !skipThrough(rest, ')') : !skipUnit(rest))
        return std::nullopt;
    const bool isNameNext = rest.size() == afterNumber.size() && !rest.empty() && isLetter(rest[0]);
    form.unit = isNameNext ? PrintedUnit() : PrintedUnit::in(afterNumber);
    shape = rest;
    return form;
}

std::optional<ValueForm> takeCompoundDuration(std::string_view& shape, const SlotFinder& slots)
{
    ValueForm form{{.slot = slots.slotIn(shape), .unit = {PrintedUnit::Kind::Time, 1}}};
    std::string_view end = shape;
    for (std::string_view rest = shape; skipForm(rest, " ~ "); end = rest) {
        const PrintedUnit unit = PrintedUnit::in(takeLetters(rest));
        if (unit.kind != PrintedUnit::Kind::Time || (!form.parts.empty() && unit.size >= form.parts.back()))
            break;
        form.parts.push_back(unit.size);
    }
    if (form.parts.size() < 2 || form.parts.front() < 60)
        return std::nullopt;
    shape = end;
    return form;
}

std::optional<ValueForm> takeList(std::string_view& shape, const SlotFinder& slots)
{
    const std::string_view closing = shape.starts_with('[') ? "]" : ")";
    std::string_view rest = withoutSpaces(shape.substr(1));
    std::optional<ValueForm> list;
    while (const auto item = takeNumberAndUnit(rest, slots)) {
        if (list && item->slot != list->slot + list->listLength++)
            return std::nullopt;
        list = list ? list : item;
        skipPrefix(rest, ",");
        rest = withoutSpaces(rest);
    }
    if (!list || !skipPrefix(rest, closing))
        return std::nullopt;
    shape = rest;
    return list;
}

void takeWhatFollows(ValueForm& form, std::string_view& shape, const SlotFinder& slots)
{
    const std::string_view next = shape.substr(shape.starts_with(' ') ? 1 : 0);
    std::string_view rest = next;
    const std::string_view word = next.substr(0, next.substr(0, 24).find_first_of(" \t,;|)]:="));
    const std::string_view after = next.substr(word.size());
    if (skipForm(rest, "+/- ~") || skipForm(rest, "+- ~") || skipForm(rest, "+ ~") || skipForm(rest, "± ~")) {
        form.qualifiers += 1;
    } else if (skipPrefix(rest, "/ ") && rest.starts_with(blank::decimal)) {
        form.second = slots.slotIn(rest);
        if (!takeNumberAndUnit(rest, slots))
            rest.remove_prefix(1);
    } else if (rest = next; startsWithForm(rest, "( ~") && skipThrough(rest, ')')) {
        form.mean = startsWithForm(next, "( ~)") ? slots.slotIn(next) : noSlot;
        form.qualifiers += 1;
    } else if (after.substr(0, 1).find_first_of(":=") != 0 && word.size() < 24 && isUnitWord(word) &&
               !startsWithForm(after, " ~")) {
        rest = after;
        form.unit = form.unit == PrintedUnit() ? PrintedUnit::in(word) : form.unit;
    } else {
        return;
    }
    shape = rest;
}

} // namespace

bool startsWithNumber(std::string_view shape)
{
    skipWrapper(shape);
    skipPrefix(shape, "+");
    return startsWithForm(shape, "~");
}

std::optional<ValueForm> takeValueForm(std::string_view& shape, const SlotFinder& slots)
{
    if (shape.starts_with('[') || shape.starts_with('('))
        return takeList(shape, slots);
    if (auto duration = takeCompoundDuration(shape, slots))
        return duration;
    if (const Slot first = slots.slotIn(shape); skipForm(shape, "#/# (~%)"))
        return ValueForm{{.slot = first + 2}, noSlot, 2};
    std::string_view rest = shape;
    const bool isQuoted = skipPrefix(rest, "\"") || skipPrefix(rest, "'");
    auto form = startsWithForm(rest, "# day") ? std::nullopt : takeNumberAndUnit(rest, slots);
    if (!form || (isQuoted && !skipPrefix(rest, shape.substr(0, 1))))
        return std::nullopt;
    takeWhatFollows(*form, rest, slots);
    shape = rest;
    return form;
}

std::optional<ValueForm> takeSlashedForm(std::string_view& shape, const SlotFinder& slots)
{
    std::string_view rest = shape;
    const bool isPair = skipForm(rest, "~/") && rest.starts_with(blank::decimal);
    const auto second = rest.size() < shape.size() ? takeNumberAndUnit(rest, slots) : std::nullopt;
    if (!second)
        return std::nullopt;
    ValueForm form{{.slot = slots.slotIn(std::exchange(shape, rest)), .unit = second->unit}};
    if (isPair && second->unit == PrintedUnit())
        form.second = second->slot;
    else
        form.qualifiers = 1;
    return form;
}

LineTemplate::Count takeCountForm(std::string_view& shape, const SlotFinder& slots, bool mayBeDecimal)
{
    std::string_view rest = shape;
    const bool isBracketed = skipPrefix(rest, "[") || skipPrefix(rest, "(");
    const bool isQuoted = skipPrefix(rest, "\"") || skipPrefix(rest, "'");
    skipPrefix(rest, "#");
    LineTemplate::Count count{.slot = slots.slotIn(rest)};
    if (!skipForm(rest, mayBeDecimal ? " ~" : " #"))
        return {};
    if (skipForm(rest, " / ~") || skipForm(rest, " of #") || skipForm(rest, " out of #"))
        count.total = count.slot + 1;
    else if (!skipForm(rest, "/Unknown"))
        skipForm(rest, "/?");
    if (!rest.empty() &&
        (isLetter(rest[0]) || rest[0] == '%' || startsWithForm(rest, "/~") || startsWithForm(rest, "-~")))
        return {};
    if (isQuoted && !skipPrefix(rest, "\""))
        skipPrefix(rest, "'");
    // A share restates the count: `[640/60000 (1%)]`.
    skipForm(rest, " ( ~%)");
    if (isBracketed && !skipPrefix(rest, "]"))
        skipPrefix(rest, ")");
    if (rest.size() > 1 && rest[0] == '/' && isLetter(rest[1]))
        rest.remove_prefix(1);
    shape = rest;
    return count;
}

std::string_view takeTextForm(std::string_view& shape)
{
    constexpr std::string_view openings = "\"'[({";
    constexpr std::string_view closings = "\"'])}";
    const std::size_t kind = shape.empty() ? std::string_view::npos : openings.find(shape.front());
    const std::size_t closing = kind == std::string_view::npos ? kind : shape.substr(0, 4096).find(closings[kind], 1);
    const std::string_view all = shape;
    if (closing != std::string_view::npos) {
        shape.remove_prefix(closing + 1);
    } else {
        if (!skipForm(shape, "# days, "))
            skipForm(shape, "# day, ");
        shape.remove_prefix(std::min(shape.find_first_of(" \t,;|}]"), shape.size()));
    }
    return all.substr(0, all.size() - shape.size());
}

} // namespace stepwatch
