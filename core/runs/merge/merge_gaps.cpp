#include "stepwatch/runs/merge/merge_gaps.h"

namespace stepwatch {
namespace {

/// Replays a run's journals to find which policy held at which steps.
class PolicyTimeline : public PolicyPeriods {
public:
    void addLaunch(const ParsedRun& journal)
    {
        const bool onlyEvaluates = journal.onlyEvaluated || (journal.metrics.empty() && !journal.evaluations.empty());
        if (onlyEvaluates)
            return;
        hasResumed = hasResumed || m_hasLaunch || journal.voidFrom || !journal.metrics.resumes().empty();
        m_hasLaunch = true;
        for (const Marker& marker : journal.details().markers) {
            if (marker.kind == Marker::Kind::Launch)
                startLaunch(journal, marker.policy);
            else if (marker.kind == Marker::Kind::Resume)
                holdFrom(marker.step + 1, m_policy);
            else if (marker.kind == Marker::Kind::StepBack)
                holdFrom(marker.step, m_policy);
            else if (marker.kind == Marker::Kind::Policy)
                applyEdit(marker);
        }
        m_reached = std::max(journal.metrics.steps().last, journal.endedAt.value_or(m_reached));
        m_lastJournalled = std::max(m_lastJournalled, journal.metrics.steps().last);
    }

    /// Ends the last period with the journals, since other sources may supply the steps beyond them.
    void finish()
    {
        if (!surviving.empty() && surviving.back().steps.first <= m_lastJournalled)
            surviving.back().steps.last = std::min(surviving.back().steps.last, m_lastJournalled);
    }

private:
    void applyEdit(const Marker& edit)
    {
        m_edit = edit.policy;
        holdFrom(edit.step, edit.policy);
    }

    void startLaunch(const ParsedRun& journal, const std::shared_ptr<const CapturePolicy>& policy)
    {
        constexpr Step never = std::numeric_limits<Step>::max();
        const std::vector<Marker>& markers = journal.details().markers;
        const auto edit = std::ranges::find(markers, Marker::Kind::Policy, &Marker::kind);
        const Step editedAt = edit == markers.end() ? never : edit->step;
        const Step firstPoint = journal.metrics.steps().first;
        // An edit outlasts a launch. The next journal repeats it at its first step, so its own policy never held.
        const bool repeatsEdit =
            edit != markers.end() && m_edit && edit->policy && *edit->policy == *m_edit && editedAt <= firstPoint;
        m_edit = nullptr;
        Step start = std::min(journal.voidFrom.value_or(never), firstPoint);
        if (start == never || start > editedAt)
            start = std::min(std::min(m_reached, never - 1) + 1, editedAt);
        holdFrom(start, repeatsEdit ? edit->policy : policy);
    }

    /// A null policy is one that a later release wrote. It counts as recording everything.
    void holdFrom(Step step, std::shared_ptr<const CapturePolicy> policy)
    {
        step = std::max(step, std::numeric_limits<Step>::min() + 1);
        for (; !surviving.empty() && surviving.back().steps.first >= step; surviving.pop_back())
            abandoned.push_back(surviving.back());
        if (!surviving.empty())
            surviving.back().steps.last = std::min(surviving.back().steps.last, step - 1);
        m_policy = std::move(policy);
        m_reached = step;
        // Only a policy that differs from the default in what it captures can leave a gap.
        if (!m_policy || *m_policy == CapturePolicy{.saveInterval = m_policy->saveInterval,
                                                    .fixedSteps = m_policy->fixedSteps,
                                                    .historyInterval = m_policy->historyInterval.value_or(1)})
            return;
        if (surviving.empty() || surviving.back().steps.last != step - 1 || *surviving.back().policy != *m_policy)
            surviving.push_back({{step, step}, m_policy});
        surviving.back().steps.last = std::numeric_limits<Step>::max();
    }

    std::shared_ptr<const CapturePolicy> m_policy;
    std::shared_ptr<const CapturePolicy> m_edit; ///< The latest launch's last change of policy.
    bool m_hasLaunch = false;
    Step m_reached = -1;
    Step m_lastJournalled = std::numeric_limits<Step>::min();
};

/// Removes the first step from a gap if `isRecorded`: the step during which a policy changes may have been recorded
/// already.
StepRange lessFirstStepIf(bool isRecorded, StepRange steps)
{
    return isRecorded && steps.first < steps.last ? StepRange{steps.first + 1, steps.last} : steps;
}

/// The steps of the period, if it left the metric out and the metric has no point in them.
std::optional<StepRange> gapIn(const PolicyPeriod& period, const MetricHistory& metric)
{
    const StepRange steps =
        lessFirstStepIf(!hasNoPointIn(metric.points, {period.steps.first, period.steps.first}), period.steps);
    return hasNoPointIn(metric.points, steps) && period.leavesOutMetric(metric.name) ? std::optional(steps)
                                                                                     : std::nullopt;
}

/// Of the points of step files, those that `policy` had written. The others may be left from an earlier attempt.
Series savedUnder(const CapturePolicy& policy, const Series& points)
{
    SeriesBuilder saved;
    for (std::size_t i = 0; i < points.size(); ++i) {
        const Step step = points.step(i);
        if ((policy.saveInterval && step % *policy.saveInterval == 0) ||
            std::ranges::count(policy.fixedSteps, step) > 0)
            saved.add(points.at(i));
    }
    return saved.log().size() == points.size() ? points : saved.snapshot().points;
}

Gaps gapsOfMetric(const MetricHistory& metric, std::span<const PolicyPeriod> periods)
{
    Gaps gaps;
    for (const PolicyPeriod& period : periods) {
        if (const std::optional<StepRange> gap = gapIn(period, metric))
            gaps.push_back(*gap);
    }
    return gaps;
}

Gaps gapsOfBranches(const MetricHistory& metric, std::span<const PolicyPeriod> periods)
{
    Gaps gaps;
    for (const PolicyPeriod& period : periods.first(metric.abandoned.empty() ? 0 : periods.size())) {
        // No branch goes on after a period that was still open when it was rolled back.
        if (period.steps.last < metric.outline.stepsEver.last && period.leavesOutMetric(metric.name))
            gaps.push_back(period.steps);
    }
    return gaps;
}

Gaps gapsOfMedia(const MediaSeries& series, std::span<const PolicyPeriod> periods)
{
    Gaps gaps;
    for (const PolicyPeriod& period : periods) {
        const StepRange steps =
            lessFirstStepIf(series.items.atOrAfter(period.steps.first) == period.steps.first, period.steps);
        const std::optional<Step> next = series.items.atOrAfter(steps.first);
        if ((!next || *next > steps.last) && period.leavesOutMedia(series.name))
            gaps.push_back(steps);
    }
    return gaps;
}

/// Whether the recorder wrote something under that name. A policy has no say in what only another logger wrote.
bool isRecorded(const std::string& name, std::span<const Contribution> contributions)
{
    return std::ranges::any_of(contributions, [&](const Contribution& item) {
        return (item.format->authority == Authority::Journal || item.format->authority == Authority::StepFiles) &&
               (item.parsedRun->metrics.contains(name) ||
                std::ranges::count(item.parsedRun->media.snapshot(), name, &MediaSeries::name) > 0);
    });
}

} // namespace

PolicyPeriods policyPeriodsOf(std::span<const Contribution> contributions)
{
    PolicyTimeline timeline;
    for (const Contribution& item : contributions) {
        if (item.format->authority == Authority::Journal)
            timeline.addLaunch(*item.parsedRun);
    }
    timeline.finish();
    return {std::move(timeline.surviving), std::move(timeline.abandoned), timeline.hasResumed};
}

MetricPtr withGapsFilled(const MetricPtr& metric, const Series& offered, Authority authority,
                         const PolicyPeriods& periods)
{
    std::optional<MetricHistory> filled;
    for (const PolicyPeriod& period : periods.surviving) {
        const std::optional<StepRange> gap = gapIn(period, *metric);
        if (!gap)
            continue;
        Series inside = offered.slice(offered.lowerBound(gap->first), offered.upperBound(gap->last));
        if (authority == Authority::StepFiles && periods.hasResumed)
            inside = period.leavesOutMedia(metric->name) ? Series() : savedUnder(*period.policy, inside);
        if (inside.empty())
            continue;
        Series& points = (filled ? *filled : filled.emplace(*metric)).points;
        const Series after = points.slice(points.upperBound(gap->last), points.size());
        points.truncate(points.lowerBound(gap->first));
        points.extend(inside);
        points.extend(after);
        if (std::isnan(inside.time(0)))
            filled->untimed.push_back(*gap);
    }
    return filled ? sealed(std::move(*filled)) : metric;
}

void markGaps(const PolicyPeriods& periods, std::span<const Contribution> contributions, Run& run)
{
    if (periods.surviving.empty() && periods.abandoned.empty())
        return;
    for (MetricPtr& metric : run.metrics) {
        Gaps gaps = gapsOfMetric(*metric, periods.surviving);
        Gaps abandonedGaps = gapsOfBranches(*metric, periods.abandoned);
        if ((gaps.empty() && abandonedGaps.empty()) || !isRecorded(metric->name, contributions))
            continue;
        const auto marked = std::make_shared<MetricHistory>(*metric);
        marked->gaps = std::move(gaps);
        marked->abandonedGaps = std::move(abandonedGaps);
        metric = marked;
    }
    for (MediaPtr& series : run.media) {
        Gaps gaps = gapsOfMedia(*series, periods.surviving);
        if (gaps.empty() || !isRecorded(series->name, contributions))
            continue;
        const auto marked = std::make_shared<MediaSeries>(*series);
        marked->gaps = std::move(gaps);
        series = marked;
    }
}

} // namespace stepwatch
