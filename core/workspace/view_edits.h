#pragma once

#include "stepwatch/workspace/view_settings.h"

#include <functional>

namespace stepwatch {

/// One change to the view, with the name under which it can be undone.
struct ViewEdit {
    std::string name;
    std::function<void(ViewSettings&)> apply;
    bool isGradual = false; ///< A drag or typing makes many such edits, which are undone as one.
};

/// All edits to the view. Charts are identified by their ids.
namespace edits {

/// These three move every chart that shares the x axis of `chart`.
ViewEdit zoom(std::string chart, Interval x);
ViewEdit pan(std::string chart, Interval x);
ViewEdit zoomToBox(std::string chart, Interval x, std::optional<Interval> y);
ViewEdit showRange(XAxis axis, std::optional<Interval> x);
ViewEdit follow();
ViewEdit stopFollowing(Interval x);

ViewEdit setXAxis(XAxis axis);
ViewEdit setLogX(bool isOn);
ViewEdit setLogY(bool isOn);
ViewEdit ignoreOutliers(bool isOn);
ViewEdit setSmoothing(Smoothing smoothing);
/// Gives a chart its own x axis. With nullopt, the chart goes back to the shared axis.
ViewEdit setOwnXAxis(std::string chart, std::optional<XAxis> axis);
ViewEdit setOwnLogY(std::string chart, bool isOn);
ViewEdit showSpikes(std::string chart, bool isOn);

ViewEdit setPinned(std::string chart, bool isPinned);
/// Maximises a chart. An empty id goes back to showing all charts.
ViewEdit maximise(std::string chart);
ViewEdit setCollapsed(std::set<std::string> sections);
ViewEdit setUnfolded(std::string family, bool isUnfolded);
/// Removes whatever hides a metric's chart; see chartShowing. `names` are those of all metrics of `runs`.
ViewEdit reveal(std::string metric, std::vector<std::string> names, std::vector<RunPtr> runs = {});
ViewEdit revealMedia(MediaName name);
/// Makes a media card show `step`. With nullopt, the card goes back to the newest items.
ViewEdit showStep(const std::string& id, std::optional<Step> step);
/// Makes every media card go back to the newest items.
ViewEdit forgetSteps();

/// Adds a chart, pins it, and makes it visible.
ViewEdit addChart(Chart chart);
/// Edits a chart. `what` names the part that changes, so that typing in one field is undone as one edit.
ViewEdit changeChart(const std::string& id, const std::string& what, std::function<void(Chart&)> change);
ViewEdit addCurve(const std::string& id, MetricChoice curve);
/// Deletes a chart that a person made, and restores any other chart to its default.
ViewEdit resetChart(std::string id);
/// Moves a chart to `place` in a section, whose present order is `charts`. The chart is pinned if it lands in the
/// pinned section, and unpinned if it enters any other section from outside.
ViewEdit moveChart(std::string id, std::string section, std::vector<std::string> charts, std::size_t place);

/// Gives a derived metric another expression, or a chart of its own if it is new.
ViewEdit define(Definition definition);
ViewEdit filterMetrics(std::string filter);

ViewEdit filterRuns(std::string filter);
ViewEdit showArchivedRuns(bool isOn);
ViewEdit followNewestRun(bool isOn);
ViewEdit setBaseline(std::string runId);
ViewEdit setBaselineRatio(bool isRatio);
ViewEdit groupBy(std::string key);
ViewEdit colourBy(std::string key);
/// The Table's columns are identified by TableColumn::id.
ViewEdit showColumn(std::string id, bool isShown);
ViewEdit resetColumns();
ViewEdit sortTable(std::string id, bool isDescending);
ViewEdit setGroupStyle(GroupStyle style);
/// Sets the ranking rule. Another metric removes any brush on the old result, and sorts the Table by rank.
ViewEdit rankBy(RankRule rule);
/// Sets a brush, replacing any other on the same key.
ViewEdit brush(Brush brush);
/// Removes the brush on `key`; with nullopt, all brushes.
ViewEdit clearBrushes(std::optional<std::string> key = {});
ViewEdit setFit(FitRequest request);
ViewEdit setFigureStyle(FigureStyle style);
ViewEdit setAlerts(std::vector<Definition> rules);
ViewEdit setAliases(std::vector<Alias> aliases);
/// The two answers to one of offeredAliases. Accepting extends an alias that has the same name.
ViewEdit acceptAlias(Alias offer);
ViewEdit declineAlias(Alias offer);

} // namespace edits

} // namespace stepwatch
