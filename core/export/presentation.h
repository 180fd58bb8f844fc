#pragma once

#include "stepwatch/engine/answers/rank_request.h"
#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/engine/run_list.h"
#include "stepwatch/plot/sketch.h"

namespace stepwatch {

/// What a command is asked to draw. What it leaves open goes by the workspace, if there is one.
struct ViewRequest {
    std::vector<std::string> metrics = {}; ///< Globs, or the titles of layer maps.
    bool together = false;                 ///< One chart for each glob, and not for each metric.
    std::optional<Smoothing> smoothing = {};
    bool logX = false;
    bool logY = false;
    bool ignoresOutliers = false;
    bool showsExpectedEnd = false;
    std::optional<GroupStyle::Centre> centre = {};
    std::optional<GroupStyle::Band> band = {};
    std::optional<Step> step = {}; ///< Of media.
    RankRequest ranking = {};      ///< Its axis and grouping are the charts' too.
};

/// All that a figure or a report is made from.
struct Presentation {
    ViewSettings view;
    std::vector<Chart> charts = {};
    std::vector<ShownRun> shown = {};
    RunList list = {};                  ///< With the runs that are not ticked, or not listed.
    XAxis budgetAxis = view.plot.xAxis; ///< The view's, unless the metrics' writers chose that.
    std::vector<std::string> warnings = {};

    /// What the window would show for the workspace. With no metrics asked for, the charts are those that
    /// `keptCharts` gives, or else an overview. `input` has runs.
    static Result<Presentation> of(const LoadedRequest& input, const ViewRequest& request);
};

/// The charts that a person has pinned or made, or else the one that is maximised.
std::vector<Chart> keptCharts(const ViewSettings& view);

} // namespace stepwatch
