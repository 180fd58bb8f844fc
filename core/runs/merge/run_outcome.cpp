#include "stepwatch/runs/merge/run_outcome.h"

#include "stepwatch/base/json/json_reader.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// OLMo-core writes its `metrics.json` after an error or a cancel too, so only another source's word is firm.
bool onlySummarySaysFinished(std::span<const Contribution> contributions)
{
    return std::ranges::none_of(contributions, [](const Contribution& item) {
        return item.format->role != FormatRole::Summary && item.parsedRun->details().outcome.has_value();
    });
}

bool curvesWereWrittenLater(std::span<const Contribution> contributions)
{
    double summary = -infinity;
    double curves = -infinity;
    for (const auto& [format, source, parsedRun] : contributions) {
        // A console log goes on for a little after the end.
        const double allowance = format->authority == Authority::Console ? 3600 : 0;
        if (format->role == FormatRole::Summary)
            summary = std::max(summary, source->info().modified);
        else if (!parsedRun->metrics.empty())
            curves = std::max(curves, source->info().modified - allowance);
    }
    return curves > summary + 60;
}

/// The steps from one point to the next, or from one checkpoint to the next if there are no curves.
double intervalOf(const Run& run)
{
    const auto longest = std::ranges::max_element(run.metrics, {}, [](const MetricPtr& metric) {
        return metric->indexed ? 0 : metric->points.size() + metric->leftOut;
    });
    const Series series = longest == run.metrics.end() ? Series() : (*longest)->points;
    const auto gapBefore = [&](std::size_t i) {
        return static_cast<double>(series.step(i)) - static_cast<double>(i == 0 ? 0 : series.step(i - 1));
    };
    // A checkpoint adds a step file of its own, which shortens the gaps beside it.
    double interval = 0;
    for (std::size_t i = series.size() - std::min<std::size_t>(series.size(), 3); i < series.size(); ++i)
        interval = std::max(interval, gapBefore(i));
    const Json& callbacks = member(member(run.config(), "trainer"), "callbacks");
    interval = std::max(interval, numberMember(member(callbacks, "metric_saver"), "save_interval").value_or(0));
    const std::vector<Checkpoint>& checkpoints = run.details->checkpoints;
    if (interval == 0 && checkpoints.size() > 1)
        return static_cast<double>(checkpoints.back().step) -
               static_cast<double>(checkpoints[checkpoints.size() - 2].step);
    return interval;
}

/// Why the run counts as unfinished; empty if it does not, or if nothing says how far it got.
std::string shortfallOf(const Run& run)
{
    const RunDetails& details = *run.details;
    const bool countsSteps = run.step.unit == StepMeaning::Unit::Step;
    const std::optional<Step> reached = std::max(
        run.lastStep, details.checkpoints.empty() ? std::nullopt : std::optional(details.checkpoints.back().step));
    if (!details.totalSteps || !reached || !countsSteps || details.stoppedEarlyOnPurpose ||
        static_cast<double>(*details.totalSteps) - static_cast<double>(*reached) <= std::max(1.0, intervalOf(run)))
        return {};
    return fmt::format("it closed after step {} of {}", groupedNumber(*reached), groupedNumber(*details.totalSteps));
}

} // namespace

std::shared_ptr<const RunDetails> withOutcome(const Run& run, std::span<const Contribution> contributions,
                                              const MergeState& merged)
{
    const bool isInDoubt = run.details->outcome == Outcome::Finished && onlySummarySaysFinished(contributions);
    const bool goesOn = isInDoubt && curvesWereWrittenLater(contributions);
    const std::string shortfall = isInDoubt && !goesOn ? shortfallOf(run) : std::string();
    if (!goesOn && shortfall.empty() && merged.finalValues.empty())
        return run.details;
    auto details = std::make_shared<RunDetails>(*run.details);
    for (const auto& value : merged.finalValues) {
        std::erase_if(details->finalValues, [&](const auto& known) { return known.first == value.first; });
        details->finalValues.push_back(value);
    }
    if (goesOn)
        details->outcome.reset();
    if (!shortfall.empty()) {
        details->outcome = Outcome::Stopped;
        details->outcomeReason = shortfall;
        details->unfinished = true;
    }
    return details;
}

} // namespace stepwatch
