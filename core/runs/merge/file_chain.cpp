#include "stepwatch/runs/merge/file_chain.h"

#include "stepwatch/runs/merge/agreement.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Walks two sorted lists together. `combine` gets null for the side that lacks a name.
template <typename Combine>
std::vector<MetricPtr> zipByName(const std::vector<MetricPtr>& first, const std::vector<MetricPtr>& second,
                                 const Combine& combine)
{
    std::vector<MetricPtr> result;
    result.reserve(std::max(first.size(), second.size()));
    const MetricPtr absent;
    for (auto a = first.begin(), b = second.begin(); a != first.end() || b != second.end();) {
        const int order = a == first.end() ? 1 : b == second.end() ? -1 : (*a)->name.compare((*b)->name);
        const MetricPtr& left = order <= 0 ? *a++ : absent;
        result.push_back(combine(left, order >= 0 ? *b++ : absent));
    }
    return result;
}

bool hasNoSteps(const MetricHistory& metric)
{
    return metric.indexed || (metric.points.size() == 1 && metric.points.step(0) == 0);
}

std::shared_ptr<MetricHistory> draftOf(Layer& chain, const MetricHistory& metric)
{
    if (const auto known = chain.drafts.find(&metric); known != chain.drafts.end())
        return known->second;
    const auto draft = std::make_shared<MetricHistory>(metric);
    return chain.drafts[draft.get()] = draft;
}

/// Keeps the metric's point at the step of `winner`, if it has one with another value, as superseded.
void keepSuperseded(MetricHistory& metric, const Point& winner)
{
    const std::size_t index = metric.points.lowerBound(winner.step);
    if (index < metric.points.size() && metric.points.step(index) == winner.step &&
        !sameValue(metric.points.value(index), winner.value))
        metric.superseded.push_back(metric.points.slice(index, index + 1));
}

void setPoint(Series& series, const Point& point)
{
    const Series after = series.slice(series.upperBound(point.step), series.size());
    series.truncate(series.lowerBound(point.step));
    series.extend(seriesOfOnePoint(point));
    series.extend(after);
}

MetricHistory withStepsShifted(MetricHistory metric, Step shift)
{
    metric.points = metric.points.shifted(shift);
    for (std::vector<Series>* const parts : {&metric.abandoned, &metric.superseded}) {
        for (Series& part : *parts)
            part = part.shifted(shift);
    }
    return metric;
}

/// Whether so many steps can be added to each other without an overflow.
bool isModestStep(Step step)
{
    return step > -(Step(1) << 60) && step < Step(1) << 60;
}

/// Moves a metric that has points so that it starts just after `step`.
MetricHistory startingAfter(Step step, const MetricHistory& metric)
{
    const StepRange steps = metric.outline.stepsEver;
    const bool isSafe = isModestStep(step) && isModestStep(steps.first) && isModestStep(steps.last);
    return withStepsShifted(metric, isSafe ? step + 1 - metric.points.step(0) : 0);
}

/// What to add to the steps of a launch so that it follows the chain, if both count their calls from 0; otherwise 0.
Step shiftOfLaunch(const Layer& chain, ParsedRun& launch, const MergeState& state)
{
    constexpr auto calls = StepMeaning::Unit::LogCall;
    const ParsedRun& first = *chain.origin->parsedRun;
    if (first.step.unit != calls || launch.step.unit != calls || chain.steps.empty() || launch.metrics.steps().empty())
        return 0;
    // Processes that logged under one id at the same time are not launches that follow each other.
    double began = notANumber;
    double ended = notANumber;
    for (const MetricPtr& metric : launch.metrics.snapshot())
        began = metric->points.empty() ? began : std::fmin(began, metric->points.time(0));
    for (const MetricPtr& metric : chain.metrics)
        ended = metric->points.empty() ? ended : std::fmax(ended, metric->points.back().time);
    // A launch's last calls may have logged only media.
    Step last = std::max(chain.steps.last, first.endedAt.value_or(0));
    for (const auto& [earlier, shift] : state.shifts)
        last = std::max(last, shift + earlier->endedAt.value_or(0));
    return began < ended || !isModestStep(last) ? 0 : last + 1;
}

class Continuation {
public:
    Continuation(Layer& chain, const Contribution& next, const std::vector<MetricPtr>& metrics, MergeState& state)
        : m_chain(chain), m_next(next), m_state(state), m_voidFrom(next.parsedRun->voidFrom)
    {
        // A trainer's log and the scheduler's capture of its output hold the same lines.
        m_isCopy =
            next.format->authority == Authority::Console && compareResults(chain.metrics, metrics) == Agreement::Agree;
        m_startsAgain =
            m_voidFrom || !next.format->writesZeroForNoStep ||
            std::ranges::any_of(metrics, [&](const MetricPtr& later) { return goesOverStepsAgain(*later); });
        if (std::ranges::any_of(metrics, &MetricHistory::hasOwnClock))
            m_rolledBackFrom = timeRolledBackTo(metrics);
    }

    MetricPtr operator()(const MetricPtr& earlier, const MetricPtr& later)
    {
        if (!earlier)
            return later;
        if (earlier->hasOwnClock || (later && later->hasOwnClock))
            return later ? continueOwnClock(*earlier, *later) : earlier;
        const bool hasPoints = !earlier->points.empty();
        const bool isVoided = hasPoints && m_voidFrom && *m_voidFrom <= earlier->points.back().step;
        if (!later && !isVoided)
            return earlier;
        const Join join = hasPoints && later && !later->points.empty() ? joinOf(*earlier, *later) : Join::Continues;
        const std::shared_ptr<MetricHistory> joined = draftOf(m_chain, *earlier);
        if (isVoided)
            abandonFrom(*joined, *m_voidFrom);
        if (later)
            continueWith(*joined, *later, join);
        return joined;
    }

    std::optional<Step> wentBackTo;
    bool hasGoneFurther = false; ///< The file continues a curve past the last step of the earlier files.

private:
    enum class Join { Continues, GoesBack, IsCopy, ByPosition, IsFinal, Alongside };

    bool goesOverStepsAgain(const MetricHistory& later) const
    {
        const auto earlier = std::ranges::lower_bound(m_chain.metrics, later.name, {}, &MetricHistory::name);
        return earlier != m_chain.metrics.end() && (*earlier)->name == later.name && !(*earlier)->points.empty() &&
               !(*earlier)->hasOwnClock && !later.hasOwnClock && !later.points.empty() && !hasNoSteps(later) &&
               later.points.step(0) < (*earlier)->points.back().step && !wereAliveTogether(**earlier, later);
    }

    bool wereAliveTogether(const MetricHistory& earlier, const MetricHistory& later) const
    {
        const double openedAt = m_next.parsedRun->openedAt;
        // A writer that was opened in advance may only begin once the other has ended.
        const double start = openedAt > earlier.points.time(0) ? openedAt : later.points.time(0);
        return !m_voidFrom && m_next.format->authority != Authority::Journal && start < earlier.points.back().time &&
               later.points.back().time >= earlier.points.time(0);
    }

    void abandonFrom(MetricHistory& metric, Step step)
    {
        metric.abandonFrom(metric.points.lowerBound(step));
        wentBackTo = std::min(step, wentBackTo.value_or(step));
    }

    Join joinOf(const MetricHistory& earlier, const MetricHistory& later) const
    {
        const Step first = later.points.step(0);
        const Step last = earlier.points.back().step;
        const bool isCurve = !earlier.indexed && last > 0;
        if (first <= last && m_isCopy)
            return Join::IsCopy;
        if ((earlier.indexed || later.indexed) && hasNoSteps(earlier) && hasNoSteps(later) && !m_voidFrom)
            return Join::ByPosition;
        const bool overlapInTime = wereAliveTogether(earlier, later);
        if (isCurve && hasNoSteps(later) && (later.indexed || !m_startsAgain) && !overlapInTime)
            return Join::IsFinal;
        if (first <= last && overlapInTime)
            return Join::Alongside;
        return first < last ? Join::GoesBack : Join::Continues;
    }

    void continueWith(MetricHistory& joined, const MetricHistory& later, Join join)
    {
        joined.abandoned.insert(joined.abandoned.end(), later.abandoned.begin(), later.abandoned.end());
        joined.superseded.insert(joined.superseded.end(), later.superseded.begin(), later.superseded.end());
        if (later.points.empty())
            return;
        if (join == Join::IsCopy || join == Join::Alongside)
            return interleave(joined, later, join == Join::Alongside);
        if (join == Join::ByPosition)
            return appendByPosition(joined, later);
        if (join == Join::IsFinal)
            return takeAsFinal(later);
        const Step first = later.points.step(0);
        if (join == Join::GoesBack)
            abandonFrom(joined, first);
        keepSuperseded(joined, later.points.front());
        joined.points.truncate(joined.points.lowerBound(first));
        joined.points.extend(later.points);
        hasGoneFurther = hasGoneFurther || later.points.back().step > m_chain.steps.last;
        joined.indexed = later.indexed;
        joined.leftOut += later.leftOut;
        joined.axis = later.axis.empty() ? joined.axis : later.axis;
        joined.better = later.better ? later.better : joined.better;
    }

    /// The time of the earliest point that the file's `metrics` roll back: infinity if there is none, and minus
    /// infinity if no point survives.
    double timeRolledBackTo(const std::vector<MetricPtr>& metrics) const
    {
        Step from = m_voidFrom.value_or(std::numeric_limits<Step>::max());
        for (const MetricPtr& later : metrics)
            from = goesOverStepsAgain(*later) ? std::min(from, later->points.step(0)) : from;
        double time = infinity;
        bool hasSurvivor = false;
        for (const MetricPtr& earlier : m_chain.metrics) {
            const std::size_t kept = earlier->points.lowerBound(from);
            if (!earlier->hasOwnClock && kept < earlier->points.size())
                time = std::fmin(time, earlier->points.time(kept));
            hasSurvivor = hasSurvivor || (!earlier->hasOwnClock && kept > 0);
        }
        return hasSurvivor || time == infinity ? time : -infinity;
    }

    /// The steps of a clock of its own say nothing about a resume, so times do, and the later points are appended.
    MetricPtr continueOwnClock(const MetricHistory& earlier, const MetricHistory& later)
    {
        const std::shared_ptr<MetricHistory> joined = draftOf(m_chain, earlier);
        joined->hasOwnClock = true;
        const Series& points = joined->points;
        if (!points.empty() && !later.points.empty() && wereAliveTogether(*joined, later)) {
            continueWith(*joined, later, Join::Alongside);
            return joined;
        }
        if (m_rolledBackFrom < infinity)
            joined->abandonFrom(pointsLoggedBy(points, std::nextafter(m_rolledBackFrom, -infinity)));
        const bool overlaps = !points.empty() && !later.points.empty() && later.points.step(0) <= points.back().step;
        const bool hadGoneFurther = hasGoneFurther;
        continueWith(*joined, overlaps ? startingAfter(points.back().step, later) : later, Join::Continues);
        hasGoneFurther = hadGoneFurther;
        return joined;
    }

    void interleave(MetricHistory& joined, const MetricHistory& later, bool reportsConflicts)
    {
        const auto merged =
            m_state.interleavers[m_next.source->path() + "\n" + later.name].merge(joined.points, later.points);
        joined.points = merged.points;
        if (reportsConflicts && merged.conflicts > 0)
            reportOnce(fmt::format(
                "this and an earlier file were written at the same time, and differ in '{}' at {}, the "
                "first being {}; the earlier file's values stand",
                excerpt(later.name), counted(merged.conflicts, "step"), groupedNumber(merged.firstConflict)));
    }

    static void appendByPosition(MetricHistory& joined, const MetricHistory& later)
    {
        joined.points.extend(later.points.shifted(joined.points.back().step + 1));
        joined.indexed = true;
    }

    void takeAsFinal(const MetricHistory& later)
    {
        m_state.finalValues.emplace_back(later.name, later.points.back().value);
        if (later.points.size() > 1)
            reportOnce(
                fmt::format("'{}' has steps in an earlier file and none here; of these {} only the last is kept, "
                            "as its final value",
                            excerpt(later.name), counted(later.points.size(), "value")));
    }

    void reportOnce(std::string message)
    {
        if (!m_hasReported) {
            m_hasReported = true;
            m_state.problems.push_back({m_next.source->path(), std::move(message)});
        }
    }

    Layer& m_chain;
    const Contribution& m_next;
    MergeState& m_state;
    std::optional<Step> m_voidFrom;
    double m_rolledBackFrom = infinity; ///< See timeRolledBackTo.
    bool m_isCopy = false;
    bool m_startsAgain = false; ///< If training starts again, a single value at step 0 is the start of a curve.
    bool m_hasReported = false;
};

/// Whether the launch logs one of the training's dense metrics again from its beginning, and declares no resume.
/// Evaluations are sparse, so a launch that repeats them is no restart.
bool startsFromBeginning(const Layer& chain, ParsedRun& launch)
{
    std::size_t most = 0;
    for (const MetricPtr& metric : chain.metrics)
        most = std::max(most, metric->points.size());
    return std::ranges::any_of(launch.metrics.snapshot(), [&](const MetricPtr& later) {
        const auto found = std::ranges::lower_bound(chain.metrics, later->name, {}, &MetricHistory::name);
        if (found == chain.metrics.end() || (*found)->name != later->name || later->points.empty())
            return false;
        const Series& earlier = (*found)->points;
        const Step first = later->points.step(0);
        if (earlier.empty() || 2 * earlier.size() < most || first >= earlier.back().step)
            return false;
        const bool isDeclared = launch.voidFrom && *launch.voidFrom - 1 <= first;
        return !isDeclared && (first <= earlier.step(0) || static_cast<double>(first) <= later->outline.interval());
    });
}

} // namespace

std::optional<Resume> abandonIfRestarted(Layer& chain, const Contribution& next, MergeState& state)
{
    if (next.format->authority != Authority::Journal || next.parsedRun->onlyEvaluated ||
        !startsFromBeginning(chain, *next.parsedRun))
        return std::nullopt;
    for (MetricPtr& metric : chain.metrics) {
        const std::shared_ptr<MetricHistory> draft = draftOf(chain, *metric);
        draft->abandonFrom(0);
        metric = draft;
    }
    state.relaunches[next.format] = next.parsedRun;
    state.restarts.push_back(next.parsedRun);
    return Resume{next.parsedRun->metrics.steps().first, chain.steps.last};
}

std::optional<Resume> continueChain(Layer& chain, const Contribution& next, MergeState& state)
{
    const auto earlierFinalValues = std::ssize(state.finalValues);
    std::vector<MetricPtr> metrics = next.parsedRun->metrics.snapshot();
    StepRange steps = next.parsedRun->metrics.steps();
    if (const Step shift = shiftOfLaunch(chain, *next.parsedRun, state); shift != 0) {
        state.shifts[next.parsedRun] = shift;
        steps = {steps.first + shift, steps.last + shift};
        for (MetricPtr& metric : metrics)
            metric = sealed(withStepsShifted(*metric, shift));
    }
    Continuation continuation(chain, next, metrics, state);
    chain.metrics = zipByName(chain.metrics, metrics, std::ref(continuation));
    const ParsedRun& file = *next.parsedRun;
    // If the policy turned history off, only a launch's ending shows that it trained.
    const bool endsPastResume = file.voidFrom && file.endedAt >= file.voidFrom;
    if (!file.onlyEvaluated && (continuation.wentBackTo || continuation.hasGoneFurther || endsPastResume)) {
        state.relaunches[next.format] = next.parsedRun;
        state.finalValues.erase(state.finalValues.begin(), state.finalValues.begin() + earlierFinalValues);
    }
    const Step reached = chain.steps.last;
    chain.steps.include(steps);
    return continuation.wentBackTo ? std::optional(Resume{*continuation.wentBackTo, reached}) : std::nullopt;
}

void addEvaluations(Layer& chain, const ParsedRun& next)
{
    for (const auto& [name, points] : next.evaluations) {
        auto place = std::ranges::lower_bound(chain.metrics, name, {}, &MetricHistory::name);
        if (place == chain.metrics.end() || (*place)->name != name)
            place = chain.metrics.insert(place, std::make_shared<const MetricHistory>(History(), name));
        const std::shared_ptr<MetricHistory> draft = draftOf(chain, **place);
        for (const auto& [step, point] : points) {
            keepSuperseded(*draft, point);
            setPoint(draft->points, point);
            chain.steps.include({step, step});
        }
        *place = draft;
    }
}

void finishChain(Layer& chain)
{
    for (const auto& [address, draft] : std::exchange(chain.drafts, {}))
        draft->outline = MetricOutline::of(*draft);
}

} // namespace stepwatch
