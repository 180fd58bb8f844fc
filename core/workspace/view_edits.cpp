#include "stepwatch/workspace/view_edits.h"

#include "stepwatch/query/run_filter.h"
#include "stepwatch/workspace/grid_sections.h"

namespace stepwatch::edits {
namespace {

template <typename Edit>
void editScales(ViewSettings& view, const std::string& id, const Edit& edit)
{
    Chart chart = view.chart(id);
    edit(chart.scales);
    view.setChart(std::move(chart));
}

template <typename Edit>
void editAllScales(ViewSettings& view, const Edit& edit)
{
    for (const auto& [id, chart] : std::map(view.editedCharts))
        editScales(view, id, edit);
}

void setXRange(ViewSettings& view, const std::string& chart, Interval x)
{
    if (view.plot.standsApart(view.chart(chart)))
        editScales(view, chart, [&](ChartScales& scales) { scales.xRange = x; });
    else
        view.plot.xRange = x;
}

void fitYRanges(ViewSettings& view)
{
    editAllScales(view, [](ChartScales& scales) { scales.yRange.reset(); });
}

void fitOwnRanges(ViewSettings& view)
{
    editAllScales(view, [](ChartScales& scales) { scales.xRange = scales.yRange = std::nullopt; });
}

void bringIntoSight(ViewSettings& view, const std::string& id, const std::vector<MetricSection>& sections)
{
    if (!view.grid.maximised.empty())
        view.grid.maximised = id;
    for (const MetricSection& section : sections) {
        if (std::ranges::find(section.charts, id) != section.charts.end())
            view.grid.collapsed.erase(section.title);
    }
}

} // namespace

ViewEdit zoom(std::string chart, Interval x)
{
    return {"Zoom", [chart = std::move(chart), x](ViewSettings& view) { setXRange(view, chart, x); }, true};
}

ViewEdit pan(std::string chart, Interval x)
{
    return {"Pan", [chart = std::move(chart), x](ViewSettings& view) { setXRange(view, chart, x); }, true};
}

ViewEdit zoomToBox(std::string chart, Interval x, std::optional<Interval> y)
{
    const auto apply = [chart = std::move(chart), x, y](ViewSettings& view) {
        setXRange(view, chart, x);
        if (y)
            editScales(view, chart, [&](ChartScales& scales) { scales.yRange = y; });
    };
    return {"Zoom", apply};
}

ViewEdit showRange(XAxis axis, std::optional<Interval> x)
{
    const auto apply = [axis = std::move(axis), x](ViewSettings& view) {
        view.plot.xAxis = axis;
        view.plot.xRange = x;
        fitOwnRanges(view);
    };
    return {"Zoom", apply};
}

ViewEdit follow()
{
    const auto apply = [](ViewSettings& view) {
        view.plot.xRange.reset();
        fitOwnRanges(view);
    };
    return {"Follow", apply};
}

ViewEdit stopFollowing(Interval x)
{
    return {"Stop Following", [x](ViewSettings& view) { view.plot.xRange = x; }};
}

ViewEdit setXAxis(XAxis axis)
{
    const auto apply = [axis = std::move(axis)](ViewSettings& view) {
        view.plot.xAxis = axis;
        view.plot.xRange.reset();
        editAllScales(view, [&](ChartScales& scales) {
            if (scales.xAxis == axis)
                scales.xRange.reset();
        });
    };
    return {"X Axis", apply};
}

ViewEdit setLogX(bool isOn)
{
    return {"Log x", [isOn](ViewSettings& view) { view.plot.logX = isOn; }};
}

ViewEdit setLogY(bool isOn)
{
    return {"Log y", [isOn](ViewSettings& view) { view.plot.logY = isOn; }};
}

ViewEdit ignoreOutliers(bool isOn)
{
    return {"Ignore Outliers", [isOn](ViewSettings& view) { view.plot.ignoreOutliers = isOn; }};
}

ViewEdit setSmoothing(Smoothing smoothing)
{
    return {"Smoothing", [smoothing](ViewSettings& view) { view.plot.smoothing = smoothing; }, true};
}

ViewEdit setOwnXAxis(std::string chart, std::optional<XAxis> axis)
{
    const auto apply = [chart = std::move(chart), axis = std::move(axis)](ViewSettings& view) {
        editScales(view, chart, [&](ChartScales& scales) {
            scales.xAxis = axis;
            scales.xRange.reset();
        });
    };
    return {"X Axis of a Chart", apply};
}

ViewEdit setOwnLogY(std::string chart, bool isOn)
{
    const auto apply = [chart = std::move(chart), isOn](ViewSettings& view) {
        const std::optional<bool> own = isOn == view.plot.logY ? std::nullopt : std::optional(isOn);
        editScales(view, chart, [&](ChartScales& scales) { scales.logY = own; });
    };
    return {"Log y of a Chart", apply};
}

ViewEdit showSpikes(std::string chart, bool isOn)
{
    const auto apply = [chart = std::move(chart), isOn](ViewSettings& view) {
        editScales(view, chart, [&](ChartScales& scales) { scales.showsSpikes = isOn; });
    };
    return {isOn ? "Show All Values" : "Leave Spikes Off the Scale", apply};
}

ViewEdit setPinned(std::string chart, bool isPinned)
{
    const auto apply = [chart = std::move(chart), isPinned](ViewSettings& view) {
        if (!isPinned)
            std::erase(view.grid.pinned, chart);
        else if (!view.isPinned(chart))
            view.grid.pinned.push_back(chart);
    };
    return {isPinned ? "Pin" : "Unpin", apply};
}

ViewEdit maximise(std::string chart)
{
    const char* const name = chart.empty() ? "Back to All Charts" : "Maximise";
    return {name, [chart = std::move(chart)](ViewSettings& view) { view.grid.maximised = chart; }};
}

ViewEdit setCollapsed(std::set<std::string> sections)
{
    return {"Fold or Unfold", [sections = std::move(sections)](ViewSettings& view) { view.grid.collapsed = sections; }};
}

ViewEdit setUnfolded(std::string family, bool isUnfolded)
{
    const auto apply = [family = std::move(family), isUnfolded](ViewSettings& view) {
        if (isUnfolded)
            view.grid.unfolded.insert(family);
        else
            view.grid.unfolded.erase(family);
    };
    return {isUnfolded ? "Unfold a Family" : "Fold a Family", apply};
}

ViewEdit reveal(std::string metric, std::vector<std::string> names, std::vector<RunPtr> runs)
{
    const auto apply = [metric = std::move(metric), names = std::move(names),
                        runs = std::move(runs)](ViewSettings& view) {
        if (!metricFilterMatches(view.metricFilter, metric) && !view.isPinned(chartShowing(metric, names, view, runs)))
            view.metricFilter.clear();
        const std::string id = chartShowing(metric, names, view, runs);
        bringIntoSight(view, id, gridSectionsOf(names, view, {}, runs));
    };
    return {"Show a Metric", apply};
}

ViewEdit revealMedia(MediaName name)
{
    const auto apply = [name = std::move(name)](ViewSettings& view) {
        const std::string id = Chart::idFor(MetricChoice::of(name));
        if (!metricFilterMatches(view.metricFilter, name.name) && !view.isPinned(id))
            view.metricFilter.clear();
        bringIntoSight(view, id, gridSectionsOf({}, view, {&name, 1}));
    };
    return {"Show Media", apply};
}

ViewEdit showStep(const std::string& id, std::optional<Step> step)
{
    return changeChart(id, "Step", [step](Chart& chart) { chart.step = step; });
}

ViewEdit forgetSteps()
{
    const auto apply = [](ViewSettings& view) {
        for (auto [id, chart] : std::map(view.editedCharts)) {
            chart.step.reset();
            view.setChart(std::move(chart));
        }
    };
    return {"Let Go of the Steps", apply};
}

ViewEdit addChart(Chart chart)
{
    const auto apply = [chart = std::move(chart)](ViewSettings& view) {
        view.setChart(chart);
        setPinned(chart.id, true).apply(view);
        view.grid.collapsed.erase(std::string(pinnedSection));
        view.grid.maximised.clear();
    };
    return {"New Chart", apply};
}

ViewEdit changeChart(const std::string& id, const std::string& what, std::function<void(Chart&)> change)
{
    const auto apply = [id, change = std::move(change)](ViewSettings& view) {
        Chart chart = view.chart(id);
        change(chart);
        view.setChart(std::move(chart));
    };
    return {what + " of a Chart", apply, true};
}

ViewEdit addCurve(const std::string& id, MetricChoice curve)
{
    const auto add = [curve = std::move(curve)](Chart& chart) {
        std::vector<MetricChoice> curves = chart.curves;
        if (std::ranges::find(curves, curve.pattern, &MetricChoice::pattern) == curves.end())
            curves.push_back(curve);
        chart.setCurves(std::move(curves));
    };
    return {"Add a Metric", changeChart(id, {}, add).apply};
}

ViewEdit resetChart(std::string id)
{
    const bool isCustom = Chart::unedited(id).isCustom();
    const auto apply = [id = std::move(id), isCustom](ViewSettings& view) {
        view.editedCharts.erase(id);
        if (isCustom)
            std::erase(view.grid.pinned, id);
        if (isCustom && view.grid.maximised == id)
            view.grid.maximised.clear();
    };
    return {isCustom ? "Delete a Chart" : "Reset a Chart", apply};
}

ViewEdit moveChart(std::string id, std::string section, std::vector<std::string> charts, std::size_t place)
{
    charts.insert(charts.begin() + static_cast<std::ptrdiff_t>(std::min(place, charts.size())), std::string());
    const bool arrives = std::erase(charts, id) == 0;
    std::ranges::replace(charts, std::string(), id);
    const auto apply = [id = std::move(id), section = std::move(section), charts = std::move(charts),
                        arrives](ViewSettings& view) {
        if (section == pinnedSection) {
            view.grid.pinned = charts;
            return;
        }
        if (arrives)
            std::erase(view.grid.pinned, id);
        for (auto& [title, order] : view.grid.order)
            std::erase(order, id);
        // Charts that the filter hides keep their place in the order.
        std::vector<std::string>& order = view.grid.order[section];
        std::erase_if(order,
                      [&](const std::string& other) { return std::ranges::find(charts, other) != charts.end(); });
        order.insert(order.begin(), charts.begin(), charts.end());
    };
    return {"Move a Chart", apply};
}

ViewEdit define(Definition definition)
{
    const MetricChoice curve{std::move(definition.name), MetricChoice::Kind::Name, std::move(definition.expression)};
    const auto apply = [curve](ViewSettings& view) {
        const auto definesIt = [&](const MetricChoice& other) {
            return other.pattern == curve.pattern && !other.expression.empty();
        };
        bool isNew = true;
        for (auto& [id, chart] : view.editedCharts) {
            isNew = isNew && std::ranges::none_of(chart.curves, definesIt);
            std::ranges::replace_if(chart.curves, definesIt, curve);
        }
        if (isNew)
            addChart({.id = Chart::newId(), .curves = {curve}}).apply(view);
    };
    return {"Derive a Metric", apply};
}

ViewEdit filterMetrics(std::string filter)
{
    return {"Metric Filter", [filter = std::move(filter)](ViewSettings& view) { view.metricFilter = filter; }, true};
}

ViewEdit filterRuns(std::string filter)
{
    return {"Run Filter", [filter = std::move(filter)](ViewSettings& view) { view.runs.filter = filter; }, true};
}

ViewEdit showArchivedRuns(bool isOn)
{
    return {"Show Archived Runs", [isOn](ViewSettings& view) { view.runs.showsArchived = isOn; }};
}

ViewEdit followNewestRun(bool isOn)
{
    return {"Follow the Newest Run", [isOn](ViewSettings& view) { view.runs.followsNewest = isOn; }};
}

ViewEdit setBaseline(std::string runId)
{
    const auto apply = [runId = std::move(runId)](ViewSettings& view) {
        view.plot.baseline = runId;
        fitYRanges(view);
    };
    return {"Baseline", apply};
}

ViewEdit setBaselineRatio(bool isRatio)
{
    return {"Relation to the Baseline", [isRatio](ViewSettings& view) { view.plot.baselineRatio = isRatio; }};
}

ViewEdit groupBy(std::string key)
{
    return {"Group By", [key = std::move(key)](ViewSettings& view) { view.runs.groupBy = key; }};
}

ViewEdit colourBy(std::string key)
{
    return {"Colour By", [key = std::move(key)](ViewSettings& view) { view.runs.colourBy = key; }};
}

ViewEdit setGroupStyle(GroupStyle style)
{
    return {"Group Style", [style](ViewSettings& view) { view.plot.groups = style; }};
}

ViewEdit rankBy(RankRule rule)
{
    const auto apply = [rule = std::move(rule)](ViewSettings& view) {
        const RankRule before = std::exchange(view.runs.ranking, rule);
        if (before.metric != rule.metric) {
            clearBrushes("").apply(view);
            sortTable("", false).apply(view);
        }
    };
    return {"Rank By", apply, true};
}

ViewEdit brush(Brush brush)
{
    const auto apply = [brush = std::move(brush)](ViewSettings& view) {
        clearBrushes(brush.key).apply(view);
        view.runs.brushes.push_back(brush);
    };
    return {"Brush", apply, true};
}

ViewEdit clearBrushes(std::optional<std::string> key)
{
    const auto apply = [key = std::move(key)](ViewSettings& view) {
        std::erase_if(view.runs.brushes, [&](const Brush& brush) { return brush.key == key.value_or(brush.key); });
    };
    return {"Clear Brush", apply};
}

ViewEdit setFit(FitRequest request)
{
    return {"Fit", [request = std::move(request)](ViewSettings& view) { view.fit = request; }, true};
}

ViewEdit setFigureStyle(FigureStyle style)
{
    return {"Figure Style", [style = std::move(style)](ViewSettings& view) { view.figure = style; }};
}

ViewEdit setAlerts(std::vector<Definition> rules)
{
    return {"Alerts", [rules = std::move(rules)](ViewSettings& view) { view.alerts = rules; }};
}

ViewEdit setAliases(std::vector<Alias> aliases)
{
    return {"Aliases", [aliases = std::move(aliases)](ViewSettings& view) { view.aliases = aliases; }};
}

ViewEdit acceptAlias(Alias offer)
{
    const auto apply = [offer = std::move(offer)](ViewSettings& view) {
        const auto known = std::ranges::find(view.aliases, offer.name, &Alias::name);
        Alias alias = known == view.aliases.end() ? Alias{offer.name, {}} : *known;
        alias.others.insert(alias.others.end(), offer.others.begin(), offer.others.end());
        setAlias(view.aliases, std::move(alias));
    };
    return {"Combine Metrics", apply};
}

ViewEdit declineAlias(Alias offer)
{
    const auto apply = [offer = std::move(offer)](ViewSettings& view) {
        view.distinctNames.insert(offer.name);
        view.distinctNames.insert(offer.others.begin(), offer.others.end());
    };
    return {"Keep Metrics Apart", apply};
}

ViewEdit showColumn(std::string id, bool isShown)
{
    const auto apply = [id = std::move(id), isShown](ViewSettings& view) {
        std::erase(view.table.added, id);
        view.table.removed.erase(id);
        if (isShown)
            view.table.added.push_back(id);
        else
            view.table.removed.insert(id);
    };
    return {isShown ? "Add Column" : "Remove Column", apply};
}

ViewEdit resetColumns()
{
    return {"Default Columns", [](ViewSettings& view) { view.table = {}; }};
}

ViewEdit sortTable(std::string id, bool isDescending)
{
    const auto apply = [id = std::move(id), isDescending](ViewSettings& view) {
        view.table.sortBy = id;
        view.table.sortsDescending = isDescending;
    };
    return {"Sort Table", apply};
}

} // namespace stepwatch::edits
