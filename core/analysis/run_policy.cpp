#include "stepwatch/analysis/run_policy.h"

#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace stepwatch {
namespace {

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

/// Forecasts the media to be written, at the rate at which each name has been logged so far.
std::string mediaForecast(const CapturePolicy& policy, const RecorderStatus& status, double stepsAhead)
{
    std::vector<std::pair<double, std::string>> captured;
    double total = 0;
    double leftOut = 0;
    for (const auto& [name, cost] : status.media) {
        const double each = static_cast<double>(cost.bytes) / std::max(1.0, static_cast<double>(cost.steps));
        const double span = static_cast<double>(cost.lastStep) - static_cast<double>(cost.firstStep);
        const double ahead = span > 0 ? each * static_cast<double>(cost.steps - 1) * stepsAhead / span : 0;
        (policy.captures(name) ? total : leftOut) += ahead;
        if (policy.captures(name))
            captured.emplace_back(ahead, fmt::format("{} {} each time", excerpt(name), bytesText(each)));
    }
    std::ranges::sort(captured, std::greater());
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> parts;
    for (const auto& [bytes, words] : std::span(captured).first(std::min(captured.size(), mostNamed)))
        parts.push_back(words);
    if (captured.size() > mostNamed)
        parts.push_back(std::to_string(captured.size() - mostNamed) + " more");
    const std::string amount = captured.empty() ? "none is captured"
                               : total > 0      ? fmt::format("about {} ({})", bytesText(total), joined(parts, ", "))
                                                : joined(parts, ", ");
    return " Media: " + amount + (leftOut > 0 ? "; the filter spares about " + bytesText(leftOut) : "") + ".";
}

} // namespace

std::optional<std::string> policyTextOf(const Run& run)
{
    return run.policyText ? std::optional(*run.policyText) : std::nullopt;
}

bool awaitsStatus(const Run& run)
{
    const bool hasJournal = std::ranges::count(*run.sources, "journal", &SourceFile::format) > 0;
    return !run.status && (run.loading || (hasJournal && run.state == RunState::Live));
}

PolicyReport policyReportOf(const Run& run, const std::optional<std::string>& ownText)
{
    const bool over = run.gone || (run.state != RunState::Live && run.state != RunState::Stalled);
    return reportOnPolicy(run.status.get(), ownText ? ownText : policyTextOf(run), over);
}

std::vector<std::string> capturableNames(std::span<const RunPtr> runs)
{
    TextMap<bool> seen;
    for (const RunPtr& run : runs) {
        for (const MetricPtr& metric : run->metrics) {
            if (!metric->isDerived() && !metric->name.starts_with(knobMetricPrefix))
                seen.emplace(metric->name, true);
        }
        for (const auto& [name, value] : run->details->finalValues)
            seen.emplace(name, true);
        for (const MediaPtr& series : run->media)
            seen.emplace(series->name, true);
        if (!run->status)
            continue;
        for (const auto& [name, cost] : run->status->media)
            seen.emplace(name, true);
        for (const std::string& name : run->status->metricNames)
            seen.emplace(name, true);
    }
    std::vector<std::string> names = transformed(seen, &TextMap<bool>::value_type::first);
    std::ranges::sort(names, naturalLess);
    return names;
}

std::vector<std::string> axisMetrics(std::span<const RunPtr> runs, std::span<const XAxis> shown)
{
    std::vector<std::string> names;
    for (const RunPtr& run : runs) {
        if (run->status)
            std::ranges::copy(run->status->axes, std::back_inserter(names));
        for (const XAxis& axis : shown) {
            if (const MetricPtr metric = run->find(axis.metric); metric && !metric->isDerived())
                names.push_back(metric->name);
        }
    }
    return names;
}

std::string forecastText(const CapturePolicy& policy, const Run& run, std::span<const std::string> names)
{
    if (!policy.enabled)
        return "No chart point, step file or picture is written until recording goes on.";
    // A name in quotes, a colon, a double of about 18 characters and a comma.
    double recordBytes = 0;
    for (const std::string& name : names) {
        const MetricPtr metric = run.find(name);
        const bool isInSteps = !(run.status && run.status->media.contains(name)) && !(metric && metric->isSystem());
        recordBytes += isInSteps && policy.captures(name) ? static_cast<double>(name.size()) + 24 : 0;
    }
    // The status is written less often than the journal, but also counts steps that the history leaves out.
    const Step now = std::max(run.status ? run.status->lastStep : std::nullopt, run.lastStep).value_or(0);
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
    return fmt::format("{} In the {} {} steps: {} ({}), and at most {} of chart points.",
                       saves.empty() ? "No step file is due." : "Next saves: " + stepListText(saves) + ".",
                       endIsKnown ? "remaining" : "next", groupedNumber(clampedStep(ahead)),
                       counted(static_cast<std::size_t>(clampedStep(files)), "step file"),
                       bytesText(files * recordBytes), bytesText(history)) +
           (run.status && !run.status->media.empty() ? mediaForecast(policy, *run.status, ahead) : "");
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
