#include "stepwatch/formats/console/line_patterns.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/value_grammar.h"

#include <fmt/format.h>

#include <re2/re2.h>

namespace stepwatch {
namespace {

/// A pattern with the names removed from its groups. RE2 accepts only Python's syntax for names, and no name such as
/// `train/loss`.
struct UnnamedPattern {
    std::string text;
    std::vector<std::size_t> places; ///< The offset in the original of each byte of `text`.
    std::vector<std::string> names;  ///< For each capturing group; empty for one that had none.
    std::optional<std::size_t> unpairedBracket;
};

std::size_t lengthOfClass(std::string_view text)
{
    const std::size_t first = text.starts_with("[^") ? 2 : 1;
    std::size_t at = first;
    while (at < text.size() && (text[at] != ']' || at == first)) {
        const std::size_t named = text.substr(at).starts_with("[:") ? text.find(":]", at) : std::string_view::npos;
        at = named != std::string_view::npos ? named + 2 : at + (text[at] == '\\' ? 2 : 1);
    }
    return at + 1;
}

/// The length of the escape or character class at the start of `text`, in which a bracket opens no group; otherwise 1.
std::size_t lengthOfAtom(std::string_view text)
{
    if (text.starts_with("\\Q"))
        return std::min(text.find("\\E"), text.size()) + 2;
    return text.starts_with('\\') ? 2 : text.starts_with('[') ? lengthOfClass(text) : 1;
}

UnnamedPattern withoutNames(std::string_view pattern)
{
    UnnamedPattern result;
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < pattern.size();) {
        std::string_view rest = pattern.substr(at);
        const std::string_view atom = rest.substr(0, lengthOfAtom(rest));
        for (const char c : atom) {
            result.text += c;
            result.places.push_back(at++);
        }
        if (atom == ")" && open.empty())
            result.unpairedBracket = result.unpairedBracket.value_or(at - 1);
        else if (atom == ")")
            open.pop_back();
        if (atom != "(")
            continue;
        open.push_back(at - 1);
        const bool looksBehind = rest.starts_with("(?<=") || rest.starts_with("(?<!");
        const bool isNamed = !looksBehind && (skipPrefix(rest, "(?P<") || skipPrefix(rest, "(?<"));
        if (const std::size_t end = rest.find('>'); isNamed && end != 0 && end != std::string_view::npos) {
            result.names.emplace_back(rest.substr(0, end));
            at = pattern.size() - rest.size() + end + 1;
        } else if (!pattern.substr(at).starts_with('?')) {
            result.names.emplace_back();
        }
    }
    if (!open.empty() && !result.unpairedBracket)
        result.unpairedBracket = open.back();
    return result;
}

std::string describeFault(std::string_view original, const UnnamedPattern& pattern, const RE2& expression)
{
    const std::size_t found = pattern.text.find(expression.error_arg());
    const std::size_t ofArgument = expression.error_code() == RE2::ErrorTrailingBackslash ? original.size() - 1
                                   : found < pattern.places.size()                        ? pattern.places[found]
                                                                                          : 0;
    const bool blamesAll = expression.error_arg() == pattern.text;
    const std::string_view before =
        original.substr(0, blamesAll ? pattern.unpairedBracket.value_or(ofArgument) : ofArgument);
    const std::string& error = expression.error();
    const bool looksAround = expression.error_code() == RE2::ErrorBadPerlOp && containsAny(error, {"?=", "?!", "?<"}) &&
                             containsAny(original, {"(?=", "(?!", "(?<=", "(?<!"});
    return fmt::format("column {}: {}", 1 + std::ranges::count_if(before, std::not_fn(isUtf8Continuation)),
                       looksAround ? "looking ahead or behind is not supported"
                       : blamesAll ? error.substr(0, error.find(": "))
                                   : error);
}

void addCapture(std::string_view name, std::string_view text, ConsoleLine& line)
{
    std::erase_if(line.values, [&](const PrintedValue& value) {
        const bool overlaps =
            value.text.data() < text.data() + text.size() && text.data() < value.text.data() + value.text.size();
        return overlaps || value.name == name;
    });
    LineShape shape;
    shape.scan(trimmed(text));
    const SlotFinder slots(shape.text());
    std::string_view rest = shape.text();
    if (name == "step") {
        const LineTemplate::Count count = takeCountForm(rest, slots, true);
        if (const std::optional<Step> step = count ? countOfSlot(shape.cutOut()[count.slot]) : std::nullopt)
            line.counter = {PrintedCounter::Form::Global, name, *step,
                            count.total == noSlot ? std::nullopt : countOfSlot(shape.cutOut()[count.total])};
        else
            line.unreadName = name;
        return;
    }
    auto value = takeValueForm(rest, slots);
    value = value ? value : takeSlashedForm(rest, slots);
    if (!value) {
        line.unreadName = name;
        return;
    }
    const std::string_view printed = shape.cutOut()[value->slot];
    if (name == "epoch") {
        line.epoch = valueOfSlot(printed);
        line.epochName = name;
    } else {
        line.values.push_back({name, value->numberIn(shape.cutOut()), printed});
    }
}

} // namespace

struct LinePatterns::Pattern {
    std::unique_ptr<RE2> expression;
    std::vector<std::string> names;
};

LinePatterns::LinePatterns() = default;
LinePatterns::~LinePatterns() = default;

Result<PatternsPtr> LinePatterns::compile(std::span<const std::string> texts)
{
    if (texts.empty())
        return nullptr;
    if (texts.size() > limits::patterns)
        return failure(fmt::format("more than {} patterns, which is the limit", limits::patterns));
    const std::shared_ptr<LinePatterns> result(new LinePatterns);
    for (const std::string& text : texts) {
        const std::string which = texts.size() > 1 ? fmt::format("pattern {}, ", result->m_texts.size() + 1) : "";
        if (text.size() > limits::patternBytes)
            return failure(fmt::format("{}column {}: longer than the limit", which, limits::patternBytes + 1));
        UnnamedPattern pattern = withoutNames(text);
        auto expression = std::make_unique<RE2>(pattern.text, RE2::Quiet);
        if (!expression->ok())
            return failure(which + describeFault(text, pattern, *expression));
        if (std::ranges::all_of(pattern.names, &std::string::empty))
            return failure(which + R"(column 1: no group has a name; write one as (?P<loss>\S+))");
        pattern.names.resize(static_cast<std::size_t>(expression->NumberOfCapturingGroups()));
        result->m_patterns.push_back({std::move(expression), std::move(pattern.names)});
        result->m_texts.push_back(text);
    }
    return result;
}

bool LinePatterns::read(std::string_view text, ConsoleLine& line) const
{
    bool matched = false;
    std::vector<re2::StringPiece> groups;
    for (const auto& [expression, names] : m_patterns) {
        groups.assign(names.size() + 1, {});
        if (!expression->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                               static_cast<int>(groups.size())))
            continue;
        matched = true;
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (!names[i].empty() && !groups[i + 1].empty())
                addCapture(names[i], {groups[i + 1].data(), groups[i + 1].size()}, line);
        }
    }
    return matched;
}

} // namespace stepwatch
