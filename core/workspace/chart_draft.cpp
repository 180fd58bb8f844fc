#include "stepwatch/workspace/chart_draft.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/query/names.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

bool anyRunHas(const std::string& nameOrGlob, std::span<const Subject> subjects)
{
    return std::ranges::any_of(subjects, [&](const Subject& subject) {
        const std::vector<MetricPtr> metrics = metricsMeantBy(nameOrGlob, *subject.run);
        return !metrics.empty() && !metrics.front()->isNameless();
    });
}

bool anyRunLogged(const std::string& name, std::span<const Subject> subjects)
{
    return std::ranges::any_of(subjects, [&](const Subject& subject) {
        const MetricPtr metric = subject.run->find(name);
        return metric && !metric->isDerived();
    });
}

MetricChoice nameOrGlob(const std::string& text, std::span<const Subject> subjects)
{
    const bool isName = !isGlob(text) || std::ranges::any_of(subjects, [&](const Subject& subject) {
        return subject.run->find(text) != nullptr;
    });
    return {text, isName ? MetricChoice::Kind::Name : MetricChoice::Kind::Glob};
}

std::string exactText(double number)
{
    return fmt::format("{}", number);
}

std::pair<std::string_view, std::string_view> endsOf(std::string_view range)
{
    skipPrefix(range, "from");
    range = trimmed(range);
    for (const std::string_view between : {"to", "..", ":", " - ", "–", ", ", " "}) {
        if (const std::size_t at = range.find(between); at != std::string_view::npos)
            return {range.substr(0, at), range.substr(at + between.size())};
    }
    // A dash separates the ends in 2-3, but not in -2 or 1e-3.
    for (std::size_t at = 1; at < range.size(); ++at) {
        if (range[at] == '-' && range[at - 1] != 'e' && range[at - 1] != 'E')
            return {range.substr(0, at), range.substr(at + 1)};
    }
    return {range, {}};
}

} // namespace

DraftCurve parseCurve(std::string_view typed, std::span<const Subject> subjects)
{
    const std::string text(trimmed(typed));
    if (text.empty())
        return {};
    if (anyRunHas(text, subjects))
        return {nameOrGlob(text, subjects), {}};

    // What starts as `NAME =` is a definition, unless that is a metric to compare with.
    const std::string start(trimmed(text.substr(0, text.find('='))));
    const bool isDefinition = Definition::parse(start + "=0") && start != text &&
                              !contains(text.substr(0, start.size() + 3), "==") && !anyRunLogged(start, subjects) &&
                              !start.starts_with("config.");
    const Result<Definition> definition =
        isDefinition ? Definition::parse(typed)
                     : Definition{text, text, characterCount(typed.substr(0, typed.find(text)))};
    const Result<Expression> expression = definition.and_then(
        [](const Definition& parsed) { return Expression::parse(parsed.expression, Dialect::Metric, parsed.column); });
    if (!expression)
        return {std::nullopt, expression.error().message};
    const Term& root = expression->root;
    const bool isPlain = !isDefinition && root.kind == Term::Kind::Metric;
    const Result<void> checked =
        isPlain && anyRunHas(root.text, subjects) ? Result<void>() : checkExpression(*expression, subjects);
    return {isPlain ? nameOrGlob(root.text, subjects)
                    : MetricChoice{definition->name, MetricChoice::Kind::Name, definition->expression},
            checked ? "" : checked.error().message};
}

std::string curveText(const MetricChoice& choice)
{
    return choice.expression.empty() || choice.expression == choice.pattern
               ? choice.pattern
               : Definition{choice.pattern, choice.expression}.text();
}

Result<std::vector<ReferenceLine>> parseReferences(std::string_view text, AxisUnit xUnit)
{
    std::vector<ReferenceLine> lines;
    for (std::string_view part : split(text, ',')) {
        part = trimmed(part);
        const std::string_view axis = contains(part, "=") ? trimmed(part.substr(0, part.find('='))) : "";
        if (isOneOf(axis, {"x", "y"}))
            part = trimmed(part.substr(part.find('=') + 1));
        if (part.empty())
            continue;
        const std::string_view word = part.substr(0, part.find(' '));
        // `x = 2,000` would otherwise be two lines.
        if (word.size() == 3 && std::ranges::all_of(word, isDigit) && contains(text, "," + std::string(word)))
            return failure("a comma starts another line; write 2000 or 2k, and put a space after a comma");
        const Result<double> value = parsePosition(word, axis == "x" ? xUnit : AxisUnit::Value);
        if (!value)
            return failure(value.error().message + "; write, for example, 2.05 target, x = 2k");
        lines.push_back({*value, std::string(trimmed(part.substr(word.size()))), axis == "x"});
    }
    return lines;
}

std::string referencesText(std::span<const ReferenceLine> lines)
{
    std::vector<std::string> parts;
    for (const ReferenceLine& line : lines)
        parts.push_back((line.isUpright ? "x = " : "") + exactText(line.value) +
                        (line.label.empty() ? "" : " " + line.label));
    return joined(parts, ", ");
}

Result<Bounds> parseBounds(std::string_view text, AxisUnit unit)
{
    const auto [low, high] = endsOf(trimmed(text));
    Bounds bounds;
    for (const auto& [end, bound] : {std::pair(low, &bounds.low), {high, &bounds.high}}) {
        if (trimmed(end).empty())
            continue;
        const Result<double> number = parsePosition(end, unit);
        if (!number)
            return failure(number.error());
        *bound = *number;
    }
    if (bounds.low && bounds.high && *bounds.low >= *bounds.high)
        return failure("the first number must be below the second");
    return bounds;
}

std::string boundsText(const Bounds& bounds)
{
    if (!bounds.high)
        return bounds.low ? "from " + exactText(*bounds.low) : "";
    return (bounds.low ? exactText(*bounds.low) + " " : "") + "to " + exactText(*bounds.high);
}

Result<std::optional<Smoothing>> parseSmoothing(std::string_view text)
{
    const std::string word = lowerCase(trimmed(text));
    if (isOneOf(word, {"", "auto", "automatic", "off"}))
        return word.empty() ? std::nullopt : std::optional(word == "off" ? Smoothing::mean(1) : Smoothing());
    const double amount = parseTypedNumber(word).value_or(-1);
    if (!(amount >= 0 && std::isfinite(amount)))
        return failure("write a number of steps, a weight below 1, off or automatic");
    return amount > 0 && amount < 1 ? Smoothing::exponential(amount)
                                    : Smoothing::mean(std::max<Step>(1, clampedStep(amount)));
}

std::string smoothingText(const std::optional<Smoothing>& smoothing)
{
    if (!smoothing || smoothing->isOff() || smoothing->kind == Smoothing::Kind::Automatic)
        return smoothing ? smoothing->amount() : "";
    return smoothing->kind == Smoothing::Kind::Mean ? std::to_string(smoothing->window) : exactText(smoothing->weight);
}

} // namespace stepwatch
