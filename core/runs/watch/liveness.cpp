#include "stepwatch/runs/watch/liveness.h"

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/model/rank_report.h"

namespace stepwatch {
namespace {

constexpr double leastPatience = 30;

/// A longer gap that does not recur was a wait in the queue, which says nothing about the pace.
constexpr double longestEvaluation = 600;

/// How long a run may be silent: ten usual gaps between points, or three times the longest recent gap, which is mostly
/// an evaluation.
double patienceFromTimes(const Run& run)
{
    if (!run.times || run.times->metric->outline.count < 2)
        return 0;
    const Series& series = run.times->metric->points;
    std::vector<double> gaps;
    for (std::size_t i = series.size() - std::min<std::size_t>(series.size() - 1, 2048); i < series.size(); ++i) {
        if (const double gap = series.time(i) - series.time(i - 1); gap >= 0)
            gaps.push_back(gap);
    }
    if (gaps.empty())
        return 0;
    std::ranges::sort(gaps);
    const double usual = gaps[gaps.size() / 2];
    return std::max(10 * usual, 3 * std::min(gaps.back(), longestEvaluation));
}

/// The time of the run's latest sample of a machine; NaN if it has none.
double lastSampleTime(const Run& run)
{
    double time = notANumber;
    for (const MetricPtr& metric : run.startingWith("system/")) {
        if (metric->isSystem() && metric->outline.count > 0)
            time = std::fmax(time, metric->points.back().time);
    }
    return time;
}

/// The ranks of a job fail one after the other, and a crash is announced once they have said which was first.
constexpr double secondsForRanksToEnd = 5;

bool hasSilentRank(const Run& run)
{
    return run.status && std::ranges::any_of(run.details->rankReports, [&](const RankReportPtr& report) {
               return report->launch == run.status->launch && report->isOfJob() &&
                      report->ending == RankReport::Ending::Unknown;
           });
}

} // namespace

void Liveness::observe(const Run& run, double modified, const Clock& clock)
{
    const double now = clock.steady();
    const auto beat = run.status ? std::pair(run.status->launch, run.status->heartbeat) : m_beat;
    if (!m_seen) {
        m_grewAt = now - std::max(0.0, clock.wall() - modified);
        // Fresh samples show that the process lives, so a long silence beside them is a stall.
        // A recorder's status says so itself.
        if (const double silence = run.times && !run.status ? lastSampleTime(run) - run.times->last : 0; silence > 0) {
            m_seenGrowing = now - m_grewAt < firstSightMargin && silence > firstSightMargin;
            m_grewAt -= silence;
        }
        m_beatAt = run.status ? m_grewAt : -infinity;
    } else {
        if (run.points != m_points || run.lastStep != m_lastStep) {
            // The longest gap decays, so that one long pause does not raise the limit for ever.
            const double gap = now - m_grewAt;
            std::shift_right(m_recentGaps.begin(), m_recentGaps.end(), 1);
            m_recentGaps.front() = m_seenGrowing || gap < longestEvaluation ? gap : 0;
            m_longestGap = std::max(std::min(m_recentGaps.front(), longestEvaluation), m_longestGap * 0.999);
            m_grewAt = now;
            m_seenGrowing = true;
        }
        if (run.lastStep != m_lastStep)
            m_steppedAt = now;
        if (beat != m_beat) {
            m_beatAt = now;
            m_seenBeating = true;
        }
    }
    m_seen = !run.loading || m_seen;
    m_points = run.points;
    m_lastStep = run.lastStep;
    m_beat = beat;
}

double Liveness::patience(const Run& run) const
{
    return std::max({leastPatience, 3 * m_longestGap, 3 * std::ranges::max(m_recentGaps), patienceFromTimes(run)});
}

RunState Liveness::judge(const Run& run, double modified, const Clock& clock)
{
    observe(run, modified, clock);
    const std::optional<Outcome> outcome = run.details->outcome;
    if (!outcome) {
        const RunState state = judgeByActivity(run, clock);
        m_wasLive = state == RunState::Live && !run.loading;
        m_endedAt.reset();
        return state;
    }
    m_endedAt = m_endedAt.value_or(clock.steady());
    if (m_wasLive && outcome == Outcome::Crashed && clock.steady() < *m_endedAt + secondsForRanksToEnd &&
        hasSilentRank(run))
        return RunState::Live;
    // A trainer may print a traceback and go on, so a log's word waits while the run is seen to be alive.
    const bool canSeeLife = m_seenGrowing || (run.status && !run.status->ended);
    if (!run.details->lastWords.empty() && canSeeLife && judgeByActivity(run, clock) == RunState::Live)
        return RunState::Live;
    return outcome == Outcome::Finished  ? RunState::Finished
           : outcome == Outcome::Crashed ? RunState::Crashed
                                         : RunState::Stopped;
}

RunState Liveness::judgeByActivity(const Run& run, const Clock& clock) const
{
    if (run.gone)
        return RunState::Stopped;
    const double now = clock.steady();
    if (run.status && !run.status->ended) {
        // When a stall ends, the journal is ahead of the status until the next heartbeat.
        const bool hasJustStepped = now - m_steppedAt < 5;
        if (now - m_beatAt < (m_seenBeating ? leastPatience : firstSightMargin))
            return run.status->isStalled() && !hasJustStepped ? RunState::Stalled : RunState::Live;
        if (m_seenBeating && now - m_grewAt >= leastPatience)
            return RunState::Stalled;
    }
    const double quiet = now - m_grewAt;
    if (quiet < (m_seenGrowing ? leastPatience : firstSightMargin) || (quiet < 86400 && quiet < patience(run)))
        return RunState::Live;
    return m_seenGrowing ? RunState::Stalled : RunState::Stopped;
}

} // namespace stepwatch
