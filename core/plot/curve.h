#pragma once

#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/plot/shown_run.h"

#include <array>

namespace stepwatch {

constexpr int kindsOfDashes = 6;

/// An abandoned branch, with the axis as it was when the branch was logged.
struct PlacedBranch {
    RunAxis axis;
    Series points; ///< Clipped to the axis, and never empty.
};

constexpr std::size_t mostDrawnBranches = 32;

/// Places the last `most` of `branches` on the axis, and skips those that have no position on it.
std::vector<PlacedBranch> placeBranches(std::span<const Series> branches, const RunAxis& axis,
                                        std::size_t most = mostDrawnBranches);

/// Whether `x` lies in one of the gaps of `points`.
bool isInGap(double x, const Series& points, const Gaps& gaps, const RunAxis& axis);

struct Curve {
    std::string label;
    RunPtr run;
    MetricPtr metric;
    RunAxis axis;
    Series points; ///< Clipped to the axis, and measured from the baseline if there is one.
    Colour colour = 0;
    std::string group = {}; ///< The label of the group that its run is in.
    int dashes = 0;         ///< Tells the metrics of a chart apart; 0 is a solid line.
    bool isPooled = false;  ///< It is drawn as part of its group, and not by itself.
    bool isSelected = false;
    Gaps gaps = {};                           ///< The gaps of the metric and of the baseline.
    std::vector<PlacedBranch> abandoned = {}; ///< The abandoned branches that are drawn.
    std::string runName = {};                 ///< See ShownRun::name.
    bool isSmoothed = true;                   ///< If false, the chart's smoothing leaves it as it was logged.
};

/// The runs of one group on one metric.
struct CurveGroup {
    std::string name;  ///< Of the group.
    std::string label; ///< With the metric, where there are several.
    Colour colour = 0;
    int dashes = 0;
    std::vector<std::size_t> pooled = {}; ///< Places among the chart's curves.
    std::size_t drawnApart = 0;           ///< Diverged and short members, which would distort the mean.
};

} // namespace stepwatch
