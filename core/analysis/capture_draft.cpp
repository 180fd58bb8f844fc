#include "stepwatch/analysis/capture_draft.h"

#include "stepwatch/base/glob.h"
#include "stepwatch/record/policy_json.h"
#include "stepwatch/record/recorder_status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::vector<Step> nextSaves(const CapturePolicy& policy, Step after)
{
    std::set<Step> steps;
    for (Step i = 1; policy.saveInterval && i <= 3; ++i)
        steps.insert(clampedStep((std::floor(static_cast<double>(after) / static_cast<double>(*policy.saveInterval)) +
                                  static_cast<double>(i)) *
                                 static_cast<double>(*policy.saveInterval)));
    std::ranges::copy_if(policy.fixedSteps, std::inserter(steps, steps.end()), [&](Step step) { return step > after; });
    std::vector<Step> next(steps.begin(), steps.end());
    next.resize(std::min<std::size_t>(next.size(), 3));
    return next;
}

std::string bytesText(double bytes)
{
    return bytes < 1e6   ? fmt::format("{:.0f} kB", std::ceil(bytes / 1e3))
           : bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                         : fmt::format("{:.1f} GB", bytes / 1e9);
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

std::vector<std::string> capturableNames(std::span<const RunPtr> runs)
{
    TextMap<bool> seen;
    for (const RunPtr& run : runs) {
        for (const MetricPtr& metric : run->metrics)
            seen.emplace(metric->name, true);
        for (const auto& [name, value] : run->details->finalValues)
            seen.emplace(name, true);
        for (const std::string& name :
             run->status ? std::span(run->status->metricNames) : std::span<const std::string>())
            seen.emplace(name, true);
    }
    std::vector<std::string> names;
    names.reserve(seen.size());
    for (const auto& [name, present] : seen)
        names.push_back(name);
    std::ranges::sort(names, naturalLess);
    return names;
}

CapturePolicy withCaptured(CapturePolicy policy, const std::string& path, bool captured,
                           std::span<const std::string> names)
{
    const bool isPrefix = path.ends_with('/');
    const auto isMeant = [&](const std::string& name) { return isPrefix ? name.starts_with(path) : name == path; };
    if (captured && !policy.metricsToCapture)
        return policy;
    // Patterns that have nothing to do with it stay as they were typed.
    std::vector<std::string> patterns;
    for (const std::string& pattern : policy.metricsToCapture.value_or(std::vector<std::string>{"*"})) {
        std::vector<std::string> matched;
        std::ranges::copy_if(names, std::back_inserter(matched),
                             [&](const std::string& name) { return globMatches(pattern, name); });
        const bool touched = std::erase_if(matched, isMeant) > 0;
        if (!touched || (captured && !matched.empty()))
            patterns.push_back(pattern);
        else
            std::ranges::move(patternsFor(matched, names), std::back_inserter(patterns));
    }
    if (captured)
        patterns.push_back(escapeGlob(path) + (isPrefix ? "*" : ""));
    policy.metricsToCapture = std::move(patterns);
    return policy;
}

std::string forecastText(const CapturePolicy& policy, const Run& run, std::span<const std::string> names)
{
    if (!policy.enabled)
        return "Nothing is recorded while recording is off.";
    // A name in quotes, a colon, a double of about 18 characters and a comma.
    double recordBytes = 0;
    for (const std::string& name : names)
        recordBytes += policy.captures(name) ? static_cast<double>(name.size()) + 24 : 0;
    const Step now = run.status && run.status->lastStep ? *run.status->lastStep : run.lastStep.value_or(0);
    const bool endIsKnown = run.details->totalSteps > now;
    const double ahead = endIsKnown ? static_cast<double>(*run.details->totalSteps) - static_cast<double>(now) : 10'000;
    const auto multiplesAhead = [&](std::optional<Step> interval) {
        return interval ? std::floor((static_cast<double>(now) + ahead) / static_cast<double>(*interval)) -
                              std::floor(static_cast<double>(now) / static_cast<double>(*interval))
                        : 0;
    };
    const auto isExtra = [&](Step step) {
        return step > now && static_cast<double>(step) <= static_cast<double>(now) + ahead &&
               (!policy.saveInterval || step % *policy.saveInterval != 0);
    };
    const double files =
        multiplesAhead(policy.saveInterval) + static_cast<double>(std::ranges::count_if(policy.fixedSteps, isExtra));
    const double history = recordBytes == 0 ? 0 : multiplesAhead(policy.historyInterval) * (recordBytes + 55);
    const std::vector<Step> saves = nextSaves(policy, now);
    return fmt::format("{} In the {} {} steps: {} ({}), and at most {} of history.",
                       saves.empty() ? "No step file is due." : "Next saves: " + stepListText(saves) + ".",
                       endIsKnown ? "remaining" : "next", groupedNumber(clampedStep(ahead)),
                       counted(static_cast<std::size_t>(clampedStep(files)), "step file"),
                       bytesText(files * recordBytes), bytesText(history));
}

std::vector<std::pair<std::string, CapturePolicy>> earlierPolicies(const Run& run)
{
    std::vector<std::pair<std::string, CapturePolicy>> policies;
    if (run.status)
        policies.emplace_back("At launch: " + describePolicy(run.status->launchPolicy), run.status->launchPolicy);
    for (const Marker& marker : run.details->markers) {
        if (marker.policy)
            policies.emplace_back(
                fmt::format("From step {}: {}", groupedNumber(marker.step), describePolicy(*marker.policy)),
                *marker.policy);
    }
    std::ranges::reverse(policies);
    return policies;
}

} // namespace stepwatch
