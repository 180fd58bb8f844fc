#include "stepwatch/runs/merge/adapter_copies.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// The adapter gives the Trainer's arguments as the config, and puts every name into a group.
bool isAdaptersJournal(const Contribution& item)
{
    const auto isGrouped = [](const MetricPtr& metric) {
        return metric->name.starts_with("train/") || metric->name.starts_with("eval/") ||
               metric->name.starts_with("test/");
    };
    const std::shared_ptr<const Json>& config = item.parsedRun->details().config;
    return item.format->authority == Authority::Journal && config && config->contains("output_dir") &&
           config->contains("logging_strategy") && std::ranges::all_of(item.parsedRun->metrics.snapshot(), isGrouped);
}

StepRange stepsRecordedByAdapter(std::span<const Contribution> contributions)
{
    StepRange steps;
    for (const Contribution& item : contributions) {
        if (isAdaptersJournal(item)) {
            steps.first = std::min(steps.first, item.parsedRun->voidFrom.value_or(std::numeric_limits<Step>::min()));
            steps.last = item.parsedRun->endedAt.value_or(std::numeric_limits<Step>::max());
        }
    }
    return steps;
}

std::string adaptersNameFor(std::string_view name)
{
    if (skipPrefix(name, "eval_"))
        return "eval/" + std::string(name);
    if (skipPrefix(name, "test_"))
        return "test/" + std::string(name);
    return "train/" + std::string(name);
}

} // namespace

void leaveToAdapter(std::vector<Layer>& layers, std::span<const Contribution> contributions)
{
    const auto copy = std::ranges::find(layers, Authority::TrainerState,
                                        [](const Layer& layer) { return layer.origin->format->authority; });
    // The copy comes first if the user asked for its format by name.
    if (copy == layers.end() || copy->origin == contributions.data())
        return;
    const StepRange recorded = stepsRecordedByAdapter(contributions);
    if (recorded.empty())
        return;
    std::vector<MetricPtr> kept;
    for (const MetricPtr& metric : copy->metrics) {
        const Series& all = metric->points;
        Series outside = all.slice(0, all.lowerBound(recorded.first));
        outside.extend(all.slice(all.upperBound(recorded.last), all.size()));
        if (!outside.empty())
            kept.push_back(sealed({{outside, {}}, adaptersNameFor(metric->name)}));
    }
    std::ranges::sort(kept, {}, &MetricHistory::name);
    copy->metrics = std::move(kept);
}

} // namespace stepwatch
