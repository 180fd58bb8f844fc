#include "stepwatch/analysis/verdicts/machine_verdicts.h"

#include "stepwatch/analysis/verdicts/machine_samples.h"

namespace stepwatch {
namespace {

bool namesTrainingThroughput(std::string_view name)
{
    return roleByName(name) == MetricRole::Throughput && !isHeldOut(splitNamedIn(name)) && !name.starts_with("system/");
}

/// Whether the times of the metric's points may tell how fast training goes.
bool namesTrainingCurve(std::string_view name)
{
    const MetricRole role = roleByName(name);
    return ((role == MetricRole::Loss || role == MetricRole::Reward) && !isHeldOut(splitNamedIn(name))) ||
           namesTrainingThroughput(name);
}

/// The first of the named metrics that has nearly as many points as any; null if there is none. The very longest would
/// change from one update to the next.
MetricPtr denseMetricAmong(const Run& run, std::span<const std::string> names)
{
    std::vector<MetricPtr> metrics;
    std::size_t most = 0;
    for (const std::string& name : names) {
        const MetricPtr metric = run.find(name);
        if (metric && !metric->hasOwnClock && !metric->isDerived() && metric->outline.hasTimes &&
            metric->untimed.empty()) {
            metrics.push_back(metric);
            most = std::max(most, metric->outline.count);
        }
    }
    const auto dense =
        std::ranges::find_if(metrics, [&](const MetricPtr& metric) { return 10 * metric->outline.count >= 7 * most; });
    return dense == metrics.end() ? nullptr : *dense;
}

} // namespace

bool isMachineVerdict(const Incident& incident)
{
    return incident.kind == Incident::Kind::Slow ||
           (incident.kind == Incident::Kind::RunningOut && incident.metric.starts_with("system/"));
}

bool isNewMachineVerdict(const Incident& verdict, const Run& before, const Run& now)
{
    const bool isShortage = verdict.kind == Incident::Kind::RunningOut;
    // A forecast comes too late for a dead run, whose crash is the news.
    if (isShortage && now.state != RunState::Live && now.state != RunState::Stalled)
        return false;
    return std::ranges::none_of(*before.incidents, [&](const Incident& known) {
        return known.kind == verdict.kind && known.metric == verdict.metric &&
               (isShortage || (known.step <= verdict.lastStep && verdict.step <= known.lastStep));
    });
}

bool isEvidenceForVerdicts(std::string_view metric)
{
    return metric.starts_with("system/") || namesTrainingCurve(metric) || namesWorkPerStep(metric);
}

void MachineVerdicts::addTo(std::vector<Incident>& incidents, const Run& run)
{
    // Times that count from the launch cannot be matched with those of samples.
    if (run.startingWith("system/").empty() || !run.times || !(run.times->first >= 1e9))
        return;
    for (Incident& incident : incidents) {
        if (incident.kind == Incident::Kind::Stalled || incident.kind == Incident::Kind::Crashed)
            incident.detail =
                joinedNonEmpty({incident.detail, describeGpuErrors(run, run.times->last, infinity)}, "; ");
    }
    if (run.metrics.size() != m_metricCount) {
        m_metricCount = run.metrics.size();
        m_trainingCurves.clear();
        m_throughputs.clear();
        for (const MetricPtr& metric : run.metrics) {
            if (namesTrainingCurve(metric->name))
                m_trainingCurves.push_back(metric->name);
            if (namesTrainingThroughput(metric->name))
                m_throughputs.push_back(metric->name);
        }
    }
    const MetricPtr curve = denseMetricAmong(run, m_trainingCurves);
    const Series& steps = (curve ? curve : run.times->metric)->points;
    if (!timesRise(steps))
        return;
    for (ShortageTracker& tracker : m_shortages) {
        if (std::optional<Incident> shortage = tracker.update(run, steps))
            incidents.push_back(std::move(*shortage));
    }
    if (curve)
        std::ranges::copy(m_slowdowns.update(run, steps, denseMetricAmong(run, m_throughputs)),
                          std::back_inserter(incidents));
}

} // namespace stepwatch
