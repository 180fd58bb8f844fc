#pragma once

#include "stepwatch/analysis/x_axis.h"

#include <array>

namespace stepwatch {

/// The budget at which each run is judged at its own end.
constexpr double eachRunsEnd = infinity;

/// How runs are judged. What it leaves open goes by the runs.
struct RankRule {
    std::string metric = {};               ///< Or a final value. By default as resultMetric says.
    std::optional<bool> highestFirst = {}; ///< By default as Direction::of says.
    /// The budget. By default the furthest that all runs reached, but for those that diverged, crashed or are short.
    std::optional<double> at = {};
    std::optional<std::size_t> last = {}; ///< How many points are averaged; by default a tenth, and 100 at most.
    bool takesBest = false;               ///< The best value so far, in place of that mean.

    bool operator==(const RankRule&) const = default;
};

/// A position on the axis as people type it, or `end` for eachRunsEnd.
Result<double> parseBudget(std::string_view text, AxisUnit unit);

/// Which way is better, and how that is known.
struct Direction {
    enum class Source { User, Writer, Name, Trend, Default };
    /// As JSON spells them, in the order above.
    static constexpr std::array<std::string_view, 5> sourceNames{"user", "writer", "name", "trend", "default"};

    bool isHigher = false;
    Source source = Source::Default;

    /// By the first of the sources that tells. The trend is the way in which most runs moved while training.
    static Direction of(std::span<const RunPtr> runs, std::string_view metric, std::optional<bool> chosen = {});
    /// "Lower is better, going by the metric's name."
    std::string describe() const;
};

struct RankedRun {
    RunPtr run;
    double value = 0;      ///< Not finite if one of the points that it averages is not.
    Step step = 0;         ///< Of its last point within the budget, or of its best.
    bool diverged = false; ///< Within the budget.
    bool divergedLater = false;
};

struct UnrankedRun {
    RunPtr run;
    std::string reason;
    bool diverged = false;
};

struct Ranking {
    std::string metric;
    XAxis axis = {};
    Direction better = {};
    double at = 0;
    std::size_t last = 1;             ///< 0 for the best so far.
    std::vector<RankedRun> runs = {}; ///< Best first, and diverged ones last unless the best so far counts.
    std::vector<UnrankedRun> leftOut = {};

    /// "val/loss, the mean of the last 10 points at step 1,000"
    std::string describe() const;
};

/// Whether the metric ends in NaN or infinity, or the run has a `diverged` incident that no resume rolled back.
bool hasDiverged(const Run& run, const MetricHistory& metric);

/// A run is short if it got less than half as far as the median run. Short runs set no budget, and join no group's
/// mean.
constexpr bool isShort(double reached, double median)
{
    return reached < median && reached < median / 2;
}

/// The names of the runs' metrics, and then those of their final values.
std::vector<std::string> rankableNames(std::span<const RunPtr> runs);

/// Ranks runs at an equal budget on the axis. Final values, and a metric with one point a run, are ranked as they
/// stand. Its cost hardly grows with the runs' points.
Ranking rankRuns(std::span<const RunPtr> runs, const RankRule& rule, const XAxis& axis);

/// The run's logged point nearest to `x`; nothing if it lacks the metric or the axis.
std::optional<Point> pointNear(const Run& run, std::string_view metric, const XAxis& axis, double x);

} // namespace stepwatch
