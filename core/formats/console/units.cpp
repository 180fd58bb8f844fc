#include "stepwatch/formats/console/units.h"

#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>

namespace stepwatch {

PrintedUnit PrintedUnit::in(std::string_view text)
{
    using enum Kind;
    static constexpr std::array<std::pair<std::string_view, PrintedUnit>, 25> units{{
        {"ms", {Time, 1e-3}},     {"s", {Time, 1}},         {"ns", {Time, 1e-9}},     {"us", {Time, 1e-6}},
        {"sec", {Time, 1}},       {"secs", {Time, 1}},      {"second", {Time, 1}},    {"seconds", {Time, 1}},
        {"m", {Time, 60, true}},  {"min", {Time, 60}},      {"mins", {Time, 60}},     {"minute", {Time, 60}},
        {"minutes", {Time, 60}},  {"h", {Time, 3600}},      {"hour", {Time, 3600}},   {"hours", {Time, 3600}},
        {"d", {Time, 86400}},     {"kb", {Bytes, 1e3}},     {"mb", {Bytes, 1e6}},     {"gb", {Bytes, 1e9}},
        {"tb", {Bytes, 1e12}},    {"kib", {Bytes, 0x1p10}}, {"mib", {Bytes, 0x1p20}}, {"gib", {Bytes, 0x1p30}},
        {"tib", {Bytes, 0x1p40}},
    }};
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, isLetter));
    if (word.empty())
        return text.starts_with('%') ? PrintedUnit{Percent, 1} : PrintedUnit();
    // A lone capital is a scale or part of a name, as in `7M` and `3D`.
    const std::string name = word.size() > 1 ? lowerCase(word) : std::string(word);
    const auto* const found = std::ranges::find(units, std::string_view(name), &decltype(units)::value_type::first);
    return found != units.end()                         ? found->second
           : text.substr(word.size()).starts_with("/s") ? PrintedUnit{Rate, 1}
                                                        : PrintedUnit();
}

bool isUnitWord(std::string_view word)
{
    const std::string lower = lowerCase(word);
    const bool converts =
        word.size() > 1 && std::ranges::all_of(word, isLetter) && PrintedUnit::in(word) != PrintedUnit();
    return converts || isOneOf(lower, {"%", "s", "h", "db", "fps"}) || lower.ends_with("/s") ||
           lower.ends_with("/sec") || lower.starts_with("s/") || lower.starts_with("ms/") || lower.starts_with("sec/");
}

double inFirstUnit(double number, PrintedUnit unit, PrintedUnit first)
{
    using enum PrintedUnit::Kind;
    if (unit == first || unit.kind == None)
        return number;
    if (unit.kind == first.kind)
        return number * unit.size / first.size;
    // tqdm turns from `it/s` to `s/it` as a loop slows down.
    if ((unit.kind == Rate && first.kind == Time) || (unit.kind == Time && first.kind == Rate))
        return 1 / (number * unit.size * first.size);
    // After a plain count, `1.2m` is no duration.
    return first.kind == None && unit.mayBeMillions ? number * 1e6 : number;
}

} // namespace stepwatch
