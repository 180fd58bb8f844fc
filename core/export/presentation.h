#pragma once

#include "stepwatch/engine/answers/rank_request.h"
#include "stepwatch/plot/sketch.h"
#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

/// What a command is asked to draw. What it leaves open goes by the workspace, if there is one.
struct ViewRequest {
    std::vector<std::string> metrics = {}; ///< Globs, as are the next, or the titles of layer maps.
    std::vector<std::string> runs = {};
    bool together = false; ///< One chart for each glob, and not for each metric.
    std::string axis = {};
    std::optional<Smoothing> smoothing = {};
    bool logX = false;
    bool logY = false;
    bool showsExpectedEnd = false;
    std::optional<std::string> groupBy = {};
    std::optional<GroupStyle::Centre> centre = {};
    std::optional<GroupStyle::Band> band = {};
    std::optional<Step> step = {}; ///< Of media.
    RankRequest ranking = {};      ///< Its axis and grouping are those above.
};

/// All that a figure or a report is made from.
struct Presentation {
    ViewSettings view;
    std::vector<Chart> charts = {};
    std::vector<ShownRun> shown = {};
    std::vector<Subject> listed = {}; ///< Those that are not ticked too.
    RunColours colours = {};
    std::vector<Subject> unbrushed = {}; ///< The listed ones, and those that only a brush leaves out.
    XAxis budgetAxis = {};               ///< The view's, unless the metrics' writers chose that.
    std::vector<std::string> warnings = {};

    /// What the window would show for the workspace. With no metrics asked for, the charts are those that
    /// `keptCharts` gives, or else an overview. `runs` have been through `shapedBy`.
    static Result<Presentation> of(std::span<const RunPtr> runs, const std::optional<Workspace>& workspace,
                                   const Notebook& notes, const ViewRequest& request);
};

/// With the names, stitches and notes, and the workspace's derived metrics and alerts. `warn` hears of each derived
/// metric and rule that has a value in no run.
std::vector<RunPtr> shapedBy(const Workspace& workspace, const Notebook& notes, std::span<const RunPtr> runs,
                             const std::function<void(std::string_view)>& warn);

/// The charts that a person has pinned or made, or else the one that is maximised.
std::vector<Chart> keptCharts(const ViewSettings& view);

} // namespace stepwatch
