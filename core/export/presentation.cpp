#include "stepwatch/export/presentation.h"

#include "stepwatch/analysis/metric_digest.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/model/families.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/plot/system_charts.h"
#include "stepwatch/workspace/grid_sections.h"

#include <algorithm>

namespace stepwatch {

namespace {

/// The layer map with that title or pattern.
std::optional<MetricChoice> layerMapNamed(const std::string& text, std::span<const std::string> names)
{
    for (const Family& family : familiesAmong(names)) {
        if (text == family.title() || text == family.pattern())
            return MetricChoice{family.pattern(), MetricChoice::Kind::Family};
    }
    return std::nullopt;
}

std::vector<Chart> chartsAskedFor(const ViewRequest& request, const std::vector<std::string>& names,
                                  std::span<const MediaName> media, Presentation& presentation)
{
    std::vector<Chart> charts;
    const auto addChart = [&](const std::string& id) {
        if (std::ranges::find(charts, id, &Chart::id) == charts.end())
            charts.push_back(presentation.view.chart(id));
    };
    const auto add = [&](const MetricChoice& choice) { addChart(Chart::idFor(choice)); };
    std::vector<std::string> allNames = names;
    std::ranges::transform(media, std::back_inserter(allNames), &MediaName::name);
    for (const std::string& glob : request.metrics) {
        std::vector<std::string> matched;
        std::ranges::copy_if(names, std::back_inserter(matched), [&](const std::string& name) {
            return isSelectedBy({&glob, 1}, name);
        });
        const auto hasSynonym = [&](const ShownRun& shown) { return shown.run->find(glob) != nullptr; };
        if (matched.empty() && std::ranges::any_of(presentation.shown, hasSynonym))
            matched = {glob};
        if (request.together && matched.size() > 1) {
            charts.push_back(Chart::of({glob, MetricChoice::Kind::Glob}));
        } else {
            for (const std::string& name : matched) {
                if (!isSampleName(name) || name == glob)
                    add({name});
            }
            if (glob != "*" && !isSampleName(glob)) {
                for (const std::string& id : systemChartsOf(names, glob, {}))
                    add(Chart::unedited(id).curves.front());
            }
        }
        // A glob that matches curves means those, and not the hundreds of histograms that may share their prefix.
        bool matchesMedia = false;
        for (const MediaName& name : media) {
            if (matched.empty() ? isSelectedBy({&glob, 1}, name.name) : name.name == glob) {
                add(MetricChoice::of(name));
                matchesMedia = true;
            }
        }
        if (!matched.empty() || matchesMedia)
            continue;
        if (const std::optional<MetricChoice> map = layerMapNamed(glob, names))
            add(*map);
        else
            presentation.warnings.push_back(noMatchMessage("metric", glob, allNames));
    }
    if (!request.metrics.empty())
        return charts;
    charts = keptCharts(presentation.view);
    const std::vector<std::string> overview = mainMetrics(names);
    const TextMap<std::string> shared =
        sharedChartsOf(names, arrangedCharts(presentation.view), transformed(presentation.shown, &ShownRun::run));
    for (const std::string& name : charts.empty() ? overview : std::vector<std::string>())
        addChart(shared.contains(name) ? shared.at(name) : Chart::idFor({name}));
    for (const MediaName& name : media.first(charts.empty() ? std::min<std::size_t>(media.size(), 6) : 0))
        add(MetricChoice::of(name));
    return charts;
}

/// The axis that the writers named for all of these metrics; otherwise the step.
XAxis sharedOwnAxis(std::span<const Chart> charts, std::span<const RunPtr> runs)
{
    std::set<std::string> names;
    for (const RunPtr& run : runs) {
        for (const Chart& chart : charts) {
            for (const MetricChoice& choice : chart.curves) {
                if (const MetricPtr metric = run->find(choice.pattern);
                    metric || choice.kind == MetricChoice::Kind::Glob || choice.kind == MetricChoice::Kind::Family)
                    names.insert(metric && RunAxis::of(*run, {XAxis::Kind::Metric, metric->axis}) ? metric->axis : "");
            }
        }
    }
    return names.size() == 1 && !names.begin()->empty() ? XAxis{XAxis::Kind::Metric, *names.begin()} : XAxis();
}

/// Empty if any of the runs can be drawn against the axis.
std::string whyNoAxis(const XAxis& axis, std::span<const RunPtr> runs, const std::vector<std::string>& names)
{
    if (std::ranges::any_of(runs, [&](const RunPtr& run) { return RunAxis::of(*run, axis).has_value(); }))
        return {};
    if (axis.kind != XAxis::Kind::Metric)
        return "no run has " + axis.title();
    if (std::ranges::find(names, axis.metric) == names.end())
        return noMatchMessage("metric", axis.metric, names);
    return axis.metric + " does not rise steadily in any run, so it cannot be an axis";
}

Result<void> applyRequest(const ViewRequest& request, ViewSettings& view)
{
    PlotSettings& plot = view.plot;
    plot.smoothing = request.smoothing.value_or(plot.smoothing);
    plot.logX = plot.logX || request.logX;
    plot.logY = plot.logY || request.logY;
    plot.ignoreOutliers = plot.ignoreOutliers || request.ignoresOutliers;
    plot.groups = {request.centre.value_or(plot.groups.centre), request.band.value_or(plot.groups.band)};
    return request.ranking.applyTo(view);
}

} // namespace

Result<Presentation> Presentation::of(const LoadedRequest& input, const ViewRequest& request)
{
    RequestedRuns& requested = *input.requested;
    ViewSettings view = requested.view();
    if (const Result<void> applied = applyRequest(request, view); !applied)
        return failure(applied.error());
    const RunSet& set = requested.show(view, !requested.request().runs.empty() || request.ranking.groupBy);
    if (!set.list().grouping())
        return failure("cannot group the runs: " + set.list().grouping().error().message);
    Presentation presentation{std::move(view), {}, set.shown(), set.list()};
    if (const std::string& warning = set.list().grouping()->warning; !warning.empty())
        presentation.warnings.push_back(warning);
    if (set.shown().empty())
        return failure("the workspace shows none of these runs");
    const std::vector<RunPtr> shown = set.shownRuns();
    const std::vector<std::string>& names = set.metricNames();
    presentation.charts = chartsAskedFor(request, names, set.mediaNames(), presentation);
    for (Chart& chart : presentation.charts) {
        chart.showsExpectedEnd = chart.showsExpectedEnd || request.showsExpectedEnd;
        chart.step = request.step ? request.step : chart.step;
    }
    XAxis& axis = presentation.view.plot.xAxis;
    if (request.ranking.axis.empty() && !requested.request().workspace)
        axis = sharedOwnAxis(presentation.charts, shown);
    // An axis that was asked for holds for samples too.
    for (Chart& chart : presentation.charts) {
        if (!request.ranking.axis.empty() && chart.scales.xAxis == Chart::unedited(chart.id).scales.xAxis)
            chart.scales.xAxis.reset();
    }
    if (const std::string fault = whyNoAxis(axis, shown, names); !fault.empty())
        return failure("--x: " + fault);
    return presentation;
}

std::vector<Chart> keptCharts(const ViewSettings& view)
{
    std::vector<Chart> charts;
    for (const std::string& id : view.grid.pinned)
        charts.push_back(view.chart(id));
    for (const auto& [id, chart] : view.editedCharts) {
        if (chart.isCustom() && !view.isPinned(id))
            charts.push_back(chart);
    }
    if (charts.empty() && !view.grid.maximised.empty())
        charts.push_back(view.chart(view.grid.maximised));
    std::erase_if(charts, [](const Chart& chart) { return chart.curves.empty(); });
    return charts;
}

} // namespace stepwatch
