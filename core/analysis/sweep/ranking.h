#pragma once

#include "stepwatch/analysis/x_axis.h"

namespace stepwatch {

/// How runs are judged. What it leaves open goes by the runs.
struct RankRule {
    std::string metric = {};               ///< By default as resultMetric says.
    std::optional<bool> highestFirst = {}; ///< By default as the metric's name suggests.
    std::optional<double> at = {};         ///< The budget; by default the furthest that the metric reached in all runs.
    std::optional<std::size_t> last = {};  ///< How many points are averaged; by default a tenth, and 100 at most.
    bool takesBest = false;                ///< The best value so far, in place of that mean.

    bool operator==(const RankRule&) const = default;
};

struct RankedRun {
    RunPtr run;
    double value = 0;      ///< Not finite if one of the points that it averages is not.
    Step step = 0;         ///< Of its last point within the budget, or of its best.
    bool diverged = false; ///< See hasDiverged.
};

struct Ranking {
    std::string metric;
    XAxis axis = {};
    bool highestFirst = false;
    double at = 0;
    std::size_t last = 1;                                     ///< 0 for the best so far.
    std::vector<RankedRun> runs = {};                         ///< Best first, and non-finite values last.
    std::vector<std::pair<RunPtr, std::string>> leftOut = {}; ///< With the reason.
    RunPtr shortRun = {}; ///< Set if it alone holds the budget to under half of what most runs reached.

    /// "val/loss, the mean of the last 10 points at step 1,000"
    std::string describe() const;
    /// Empty if there is no `shortRun`.
    std::string budgetWarning() const;
};

/// Whether `latest` is not finite, or is a loss that lies above its `first` value and at ten times its `least`.
bool hasDiverged(std::string_view metric, double first, double least, double latest);
bool hasDiverged(const MetricHistory& metric);

/// Ranks runs at an equal budget on the axis. Its cost hardly grows with their points.
Ranking rankRuns(std::span<const RunPtr> runs, const RankRule& rule, const XAxis& axis);

/// The run's logged point nearest to `x`; nothing if it lacks the metric or the axis.
std::optional<Point> pointNear(const Run& run, std::string_view metric, const XAxis& axis, double x);

} // namespace stepwatch
