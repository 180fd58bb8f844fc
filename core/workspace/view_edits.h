#pragma once

#include "stepwatch/workspace/view_settings.h"

#include <functional>

namespace stepwatch {

/// One change to the view, with the name under which it can be undone.
struct ViewEdit {
    std::string name;
    std::function<void(ViewSettings&)> apply;
    bool isGradual = false; ///< A drag or a typed word makes many, which are undone as one.
};

/// Every change that there is. Charts go by their ids.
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
/// With no axis, it goes back to the shared one.
ViewEdit setOwnXAxis(std::string chart, std::optional<XAxis> axis);
ViewEdit setOwnLogY(std::string chart, bool isOn);
ViewEdit showSpikes(std::string chart, bool isOn);

ViewEdit setPinned(std::string chart, bool isPinned);
/// An empty id goes back to all charts.
ViewEdit maximise(std::string chart);
ViewEdit setCollapsed(std::set<std::string> sections);
ViewEdit setUnfolded(std::string family, bool isUnfolded);
/// Lifts whatever keeps a metric's chart out of sight; see chartShowing. `names` are those of all metrics.
ViewEdit reveal(std::string metric, std::vector<std::string> names);
ViewEdit revealMedia(MediaName name);
/// With no step, the card goes back to the newest items.
ViewEdit showStep(const std::string& id, std::optional<Step> step);
/// The same for every card.
ViewEdit forgetSteps();

/// It is pinned, and in sight.
ViewEdit addChart(Chart chart);
/// `what` is the part that is changed, so that typing in one field is undone at once.
ViewEdit changeChart(const std::string& id, const std::string& what, std::function<void(Chart&)> change);
ViewEdit addCurve(const std::string& id, MetricChoice curve);
/// One that a person made is deleted, and any other goes back to what it was.
ViewEdit resetChart(std::string id);
/// `charts` are those of the section, in their present order. It is pinned if it lands among
/// the pinned ones, and unpinned if it comes to any other section from outside.
ViewEdit moveChart(std::string id, std::string section, std::vector<std::string> charts, std::size_t place);

/// Gives a derived metric another expression, or a chart of its own if it is new.
ViewEdit define(Definition definition);
ViewEdit filterMetrics(std::string filter);

ViewEdit filterRuns(std::string filter);
ViewEdit showHiddenRuns(bool isOn);
ViewEdit followNewestRun(bool isOn);
ViewEdit setBaseline(std::string runId);
ViewEdit setBaselineRatio(bool isRatio);
ViewEdit groupBy(std::string key);
ViewEdit colourBy(std::string key);
ViewEdit setTableMetrics(std::vector<std::string> metrics);
ViewEdit setGroupStyle(GroupStyle style);
/// A brush on the old result goes with it.
ViewEdit rankBy(RankRule rule);
/// In place of any other on its key.
ViewEdit brush(Brush brush);
/// With no key, all of them.
ViewEdit clearBrushes(std::optional<std::string> key = {});
ViewEdit setFit(FitRequest request);
ViewEdit setFigureStyle(FigureStyle style);
ViewEdit setAlerts(std::vector<Definition> rules);

} // namespace edits

} // namespace stepwatch
