#include "stepwatch/analysis/incidents.h"

#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>

#include <array>

namespace stepwatch {
namespace {

/// The last finite values, as many as the rule's window.
class RecentValues {
public:
    explicit RecentValues(const SpikeRule& rule) : m_rule(rule) {}

    void add(double value)
    {
        if (m_values.size() < m_rule.window)
            m_values.push_back(m_origin);
        const double leaving = std::exchange(m_values[m_next], value) - m_origin;
        m_sum += value - m_origin - leaving;
        m_squares += (value - m_origin) * (value - m_origin) - leaving * leaving;
        // Running sums drift, and lose everything when a huge value leaves them.
        if (m_next == 0 || !(leaving * leaving <= 1e4 * m_squares))
            recount(value);
        m_next = m_next + 1 == m_rule.window ? 0 : m_next + 1;
    }

    double mean() const { return m_origin + m_sum / size(); }

    bool isSpike(double value) const
    {
        const double excess = value - mean();
        return m_values.size() >= std::min<std::size_t>(32, m_rule.window) && excess > 0 &&
               excess * excess > m_rule.sigmas * m_rule.sigmas * variance();
    }

    double sigmasAbove(double value) const { return (value - mean()) / std::sqrt(variance()); }

private:
    double size() const { return static_cast<double>(std::max<std::size_t>(m_values.size(), 1)); }

    double variance() const
    {
        return std::max(m_squares / size() - (m_sum / size()) * (m_sum / size()), 1e-6 * mean() * mean());
    }

    void recount(double origin)
    {
        m_origin = origin;
        m_sum = m_squares = 0;
        for (const double value : m_values) {
            m_sum += value - origin;
            m_squares += (value - origin) * (value - origin);
        }
    }

    SpikeRule m_rule;
    std::vector<double> m_values;
    std::size_t m_next = 0;
    double m_origin = 0;
    double m_sum = 0;
    double m_squares = 0;
};

/// Flagged points this close together are one stretch.
constexpr std::size_t spikeGap = 8;
constexpr std::size_t nonFiniteGap = 128;

} // namespace

/// Forgets what rests on points from `from` on, and returns where to look again.
std::size_t IncidentTracker::rewind(std::vector<Stretch>& stretches, std::size_t from)
{
    for (; !stretches.empty() && stretches.back().last >= from; stretches.pop_back())
        from = std::min(from, stretches.back().first);
    return from;
}

void IncidentTracker::findSpikes(const Series& series, std::size_t from, std::vector<Stretch>& stretches) const
{
    from = rewind(stretches, from);
    if (series.summarise(from, series.size()).finite == 0)
        return;
    std::size_t index = from;
    for (std::size_t finite = 0; index > 0 && finite < m_rule.window;)
        finite += std::isfinite(series.value(--index)) ? 1 : 0;
    RecentValues recent(m_rule);
    while (index < series.size()) {
        for (const double value : series.valuesFrom(index)) {
            if (std::isfinite(value) && index >= from && recent.isSpike(value)) {
                if (stretches.empty() || index - stretches.back().last > spikeGap)
                    stretches.push_back({{Incident::Kind::Spike,
                                          {},
                                          series.step(index),
                                          0,
                                          fmt::format("{}, where about {} was usual", shortNumber(value, 4),
                                                      shortNumber(recent.mean(), 3)),
                                          false,
                                          recent.sigmasAbove(value)},
                                         index});
                stretches.back().last = index;
                stretches.back().incident.lastStep = series.step(index);
            }
            if (std::isfinite(value))
                recent.add(value);
            ++index;
        }
    }
}

void IncidentTracker::findNonFinite(const Series& series, std::size_t from, std::vector<Stretch>& stretches)
{
    from = rewind(stretches, from);
    if (series.summarise(from, series.size()).finite == series.size() - from)
        return;
    for (std::size_t index = from; index < series.size(); ++index) {
        if (std::isfinite(series.value(index)))
            continue;
        if (stretches.empty() || index - stretches.back().last > nonFiniteGap)
            stretches.push_back(
                {{Incident::Kind::NonFinite, {}, series.step(index), 0, shortNumber(series.value(index))}, index});
        stretches.back().last = index;
        stretches.back().incident.lastStep = series.step(index);
    }
}

void IncidentTracker::scanAgain(Scan& scan, const MetricHistory& metric) const
{
    const auto examine = [&](const Series& series, std::size_t from, Findings& findings) {
        if (scan.maySpike)
            findSpikes(series, from, findings.spikes);
        findNonFinite(series, from, findings.nonFinite);
    };
    examine(metric.points, metric.points.sharedPrefix(scan.surviving.seen), scan.surviving);
    scan.surviving.seen = metric.points;

    scan.abandoned.resize(metric.abandoned.size());
    for (std::size_t i = 0; i < metric.abandoned.size(); ++i) {
        const Series& branch = metric.abandoned[i];
        Findings& findings = scan.abandoned[i];
        if (branch.size() == findings.seen.size() && branch.sharedPrefix(findings.seen) == branch.size())
            continue;
        findings = {branch, {}, {}};
        if (branch.empty())
            continue;
        // What was usual then is told by the points that led up to it.
        Series path = metric.points.slice(0, metric.points.lowerBound(branch.step(0)));
        const std::size_t start = path.size();
        path.extend(branch);
        examine(path, start, findings);
    }
}

std::vector<Incident> IncidentTracker::update(const Run& run)
{
    std::vector<Incident> incidents;
    for (const MetricPtr& metric : run.metrics) {
        Scan& scan = m_scans[metric->name];
        if (scan.seen != metric) {
            scan.maySpike = scan.seen ? scan.maySpike : isLossOrGradientNorm(metric->name);
            scanAgain(scan, *metric);
            scan.seen = metric;
        }
        const auto report = [&](const Findings& findings) {
            for (const std::vector<Stretch>* stretches : {&findings.spikes, &findings.nonFinite}) {
                for (const Stretch& stretch : *stretches) {
                    Incident& incident = incidents.emplace_back(stretch.incident);
                    incident.metric = metric->name;
                    incident.abandoned = &findings != &scan.surviving;
                }
            }
        };
        report(scan.surviving);
        std::ranges::for_each(scan.abandoned, report);
    }
    for (const Step step : run.resumes)
        incidents.push_back({Incident::Kind::Resume, {}, step, step, {}});
    const Step last = run.lastStep.value_or(0);
    if (run.state == RunState::Stalled)
        incidents.push_back({Incident::Kind::Stalled, {}, last, last, "no new step for much longer than its own pace"});
    if (run.state == RunState::Crashed)
        incidents.push_back({Incident::Kind::Crashed, {}, last, last, run.details->outcomeReason});
    if (run.details->unfinished)
        incidents.push_back({Incident::Kind::Unfinished, {}, last, last, run.details->outcomeReason});
    std::ranges::stable_sort(incidents, {}, &Incident::step);
    return incidents;
}

std::vector<Incident> newIncidents(const Run& before, const Run& now)
{
    const bool hasResumed = now.resumes.size() > before.resumes.size();
    const auto isNew = [&](const Incident& incident) {
        if (incident.kind == Incident::Kind::Resume)
            return std::ranges::count(now.resumes, incident.step) > std::ranges::count(before.resumes, incident.step);
        const MetricPtr metric = incident.isInAMetric() ? before.find(incident.metric) : nullptr;
        if (metric && hasResumed && incident.step > now.resumes.back())
            return true;
        // Old points are looked at again when a file is rewritten or a metric thinned.
        if (metric && incident.step < metric->outline.steps.last &&
            !(hasResumed && incident.step == now.resumes.back()))
            return false;
        const auto isSame = [&](const Incident& known) {
            return known.kind == incident.kind && known.metric == incident.metric && !known.abandoned;
        };
        return std::ranges::none_of(std::ranges::equal_range(*before.incidents, incident.step, {}, &Incident::step),
                                    isSame);
    };
    std::vector<Incident> fresh;
    for (const Incident& incident : *now.incidents) {
        if (!incident.abandoned && isNew(incident) && (fresh.empty() || fresh.back().key() != incident.key()))
            fresh.push_back(incident);
    }
    return fresh;
}

std::vector<Incident> newTrouble(const Run& before, const Run& now)
{
    if (before.loading || (before.state != RunState::Live && before.state != RunState::Stalled))
        return {};
    std::vector<Incident> fresh = newIncidents(before, now);
    std::erase_if(fresh, std::not_fn(&Incident::isTrouble));
    return fresh;
}

} // namespace stepwatch
