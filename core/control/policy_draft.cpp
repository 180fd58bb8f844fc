#include "stepwatch/control/policy_draft.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace stepwatch {
namespace {

bool meansNone(std::string_view text)
{
    return isOneOf(lowerCase(trimmed(text)), {"", "none"});
}

/// Patterns for exactly `kept` among `names`, using `prefix/*` wherever all below a prefix are kept.
std::vector<std::string> patternsFor(std::span<const std::string> kept, std::span<const std::string> names)
{
    const std::set<std::string_view> keptSet(kept.begin(), kept.end());
    std::set<std::string_view> brokenPrefixes;
    for (const std::string& name : names) {
        for (std::size_t slash = name.find('/'); slash != std::string::npos && !keptSet.contains(name);
             slash = name.find('/', slash + 1))
            brokenPrefixes.insert(std::string_view(name).substr(0, slash + 1));
    }
    std::vector<std::string> patterns;
    for (const std::string& name : kept) {
        std::size_t slash = name.find('/');
        while (slash != std::string::npos && brokenPrefixes.contains(std::string_view(name).substr(0, slash + 1)))
            slash = name.find('/', slash + 1);
        std::string pattern =
            slash == std::string::npos ? escapeGlob(name) : escapeGlob(name.substr(0, slash + 1)) + "*";
        if (patterns.empty() || patterns.back() != pattern)
            patterns.push_back(std::move(pattern));
    }
    return patterns;
}

template <typename Value>
void applyEdit(Value& own, const Value& before, const Value& after)
{
    if (before != after)
        own = after;
}

template <typename Item>
void applyEdit(std::vector<Item>& own, const std::vector<Item>& before, const std::vector<Item>& after)
{
    if (own == before) {
        own = after;
        return;
    }
    const auto has = [](const std::vector<Item>& list, const Item& item) { return std::ranges::count(list, item) > 0; };
    std::erase_if(own, [&](const Item& item) { return has(before, item) && !has(after, item); });
    for (const Item& item : after) {
        if (!has(before, item) && !has(own, item))
            own.push_back(item);
    }
}

} // namespace

Result<std::optional<Step>> parseInterval(std::string_view text)
{
    if (meansNone(text))
        return std::nullopt;
    const auto steps = parseTypedStep(text);
    if (!steps)
        return failure(fmt::format("“{}” is not a whole number of steps", excerpt(trimmed(text))));
    if (*steps < 1)
        return failure("Use 1 or more, or leave it empty for never");
    return steps;
}

Result<std::vector<Step>> parseStepList(std::string_view text)
{
    std::set<Step> steps;
    for (const std::string_view word : split(text, ' ')) {
        if (const auto whole = parseTypedStep(word); whole && word.find(',') == 1)
            return failure(fmt::format("“{}” may be one step or several: write {}, or put a space after each comma",
                                       excerpt(word), *whole));
    }
    std::string spaced(meansNone(text) ? "" : text);
    std::ranges::replace(spaced, ',', ' ');
    for (const std::string_view word : split(spaced, ' ')) {
        const auto step = parseTypedStep(word);
        if (!word.empty() && (!step || *step < 0))
            return failure(fmt::format("“{}” is not a step", excerpt(word)));
        if (word.size() == 3 && word.starts_with('0'))
            return failure("Commas separate steps here: write 1000 or 1k, not 1,000");
        if (step)
            steps.insert(*step);
    }
    return std::vector<Step>(steps.begin(), steps.end());
}

std::string stepListText(std::span<const Step> steps)
{
    return fmt::format("{}", fmt::join(steps, ", "));
}

CapturePolicy withCaptured(CapturePolicy policy, const std::string& path, bool captured,
                           std::span<const std::string> names)
{
    const bool isPrefix = path.ends_with('/');
    const std::string own = escapeGlob(path) + (isPrefix ? "*" : "");
    const auto isMeant = [&](const std::string& name) { return isPrefix ? name.starts_with(path) : name == path; };
    const auto isWithin = [&](const std::string& pattern) {
        return pattern == own || (isPrefix && pattern.starts_with(escapeGlob(path)));
    };
    const auto anyMeant = [&](const auto& test) {
        return std::ranges::any_of(names, [&](const std::string& name) { return isMeant(name) && test(name); });
    };
    std::erase_if(policy.metricsToExclude, isWithin);
    if (!captured) {
        if (policy.metricsToCapture)
            std::erase_if(*policy.metricsToCapture, isWithin);
        if (anyMeant([&](const std::string& name) { return policy.captures(name); }))
            policy.metricsToExclude.push_back(own);
        return policy;
    }
    // An exclusion that matches more is replaced by patterns for the other names that it matched.
    std::vector<std::string> excluded;
    for (const std::string& pattern : policy.metricsToExclude) {
        std::vector<std::string> matched;
        std::ranges::copy_if(names, std::back_inserter(matched),
                             [&](const std::string& name) { return globMatches(pattern, name); });
        if (std::erase_if(matched, isMeant) == 0)
            excluded.push_back(pattern);
        else
            std::ranges::move(patternsFor(matched, names), std::back_inserter(excluded));
    }
    policy.metricsToExclude = std::move(excluded);
    if (anyMeant([&](const std::string& name) { return !policy.captures(name); })) {
        std::erase_if(*policy.metricsToCapture, isWithin);
        policy.metricsToCapture->push_back(own);
    }
    return policy;
}

CapturePolicy withEdits(CapturePolicy policy, const CapturePolicy& before, const CapturePolicy& after)
{
    if (policy.metricsToCapture && before.metricsToCapture && after.metricsToCapture)
        applyEdit(*policy.metricsToCapture, *before.metricsToCapture, *after.metricsToCapture);
    else
        applyEdit(policy.metricsToCapture, before.metricsToCapture, after.metricsToCapture);
    applyEdit(policy.metricsToExclude, before.metricsToExclude, after.metricsToExclude);
    applyEdit(policy.saveInterval, before.saveInterval, after.saveInterval);
    applyEdit(policy.historyInterval, before.historyInterval, after.historyInterval);
    applyEdit(policy.enabled, before.enabled, after.enabled);
    applyEdit(policy.fixedSteps, before.fixedSteps, after.fixedSteps);
    if (before.fixedSteps != after.fixedSteps)
        std::ranges::sort(policy.fixedSteps);
    return policy;
}

std::string lostAxisWarning(const CapturePolicy& policy, std::span<const std::string> axes)
{
    const bool recordsNothing = !policy.enabled || (policy.metricsToCapture && policy.metricsToCapture->empty());
    const auto lost = std::ranges::find_if(axes, [&](const std::string& axis) { return !policy.captures(axis); });
    if (recordsNothing || lost == axes.end())
        return {};
    return fmt::format(
        "The filter leaves out “{}”, which is an x axis: what is recorded without it cannot be drawn against it.",
        excerpt(*lost));
}

} // namespace stepwatch
