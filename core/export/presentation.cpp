#include "stepwatch/export/presentation.h"

#include "stepwatch/export/selection.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/query/families.h"
#include "stepwatch/query/run_filter.h"
#include "stepwatch/workspace/run_list.h"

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
    const auto add = [&](const MetricChoice& choice) {
        if (const std::string id = Chart::idFor(choice); std::ranges::find(charts, id, &Chart::id) == charts.end())
            charts.push_back(presentation.view.chart(id));
    };
    std::vector<std::string> allNames = names;
    std::ranges::transform(media, std::back_inserter(allNames), &MediaName::name);
    for (const std::string& glob : request.metrics) {
        std::vector<std::string> matched;
        std::ranges::copy_if(names, std::back_inserter(matched), [&](const std::string& name) {
            return isSelectedBy({&glob, 1}, name);
        });
        if (request.together && matched.size() > 1) {
            charts.push_back(Chart::of({glob, MetricChoice::Kind::Glob}));
        } else {
            for (const std::string& name : matched)
                add({name});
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
    std::vector<std::string> overview = overviewMetrics(names);
    if (overview.empty())
        overview.assign(names.begin(), names.begin() + std::min<std::ptrdiff_t>(6, std::ssize(names)));
    for (const std::string& name : charts.empty() ? overview : std::vector<std::string>())
        add({name});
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
            const MetricChoice& choice = chart.curves.front();
            if (const MetricPtr metric = run->find(choice.pattern);
                metric || choice.kind == MetricChoice::Kind::Glob || choice.kind == MetricChoice::Kind::Family)
                names.insert(metric && RunAxis::of(*run, {XAxis::Kind::Metric, metric->axis}) ? metric->axis : "");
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
    plot.groups = {request.centre.value_or(plot.groups.centre), request.band.value_or(plot.groups.band)};
    RankRequest ranking = request.ranking;
    ranking.axis = request.axis;
    ranking.groupBy = request.groupBy;
    return ranking.applyTo(view);
}

Result<void> chooseRuns(std::span<const RunPtr> runs, const std::optional<Workspace>& workspace, const Notebook& notes,
                        const ViewRequest& request, Presentation& presentation)
{
    RunMoments moments;
    std::vector<std::string> names;
    for (const RunPtr& run : runs) {
        if (request.runs.empty() || isSelectedBy(request.runs, run->name))
            moments[run->id] = run;
        names.push_back(run->name);
    }
    for (const std::string& glob : request.runs) {
        if (std::ranges::any_of(names, [&](const std::string& name) { return isSelectedBy({&glob, 1}, name); }))
            continue;
        if (moments.empty())
            return failure("--run: " + noMatchMessage("run", glob, names));
        presentation.warnings.push_back(noMatchMessage("run", glob, names));
    }
    RunList list;
    list.update(moments);
    RunChoices choices;
    for (const RunPtr& run : list.runs()) {
        const bool isKnown = workspace && workspace->runs.contains(run->id);
        RunChoice choice = isKnown ? workspace->runs.at(run->id) : RunChoice{true, nthColour(choices.all().size())};
        choice.ticked = choice.ticked || !request.runs.empty() || request.groupBy;
        choices.set(run->id, choice);
    }
    const std::string& filter = presentation.view.runs.filter;
    const FilterVerdict verdict = trimmed(filter).empty() ? FilterVerdict() : RunFilter(filter).apply(list.subjects());
    if (!verdict.whyNone.empty())
        return failure("no run passes the workspace's filter: " + verdict.whyNone);
    presentation.shown = list.show(presentation.view, choices, notes, verdict.kept.empty() ? nullptr : &verdict.kept);
    presentation.listed = list.subjects(&ListedRun::listed);
    presentation.unbrushed = list.subjects(&ListedRun::passesFilter);
    presentation.colours = list.colours();
    if (!list.grouping())
        return failure("cannot group the runs: " + list.grouping().error().message);
    if (!list.grouping()->warning.empty())
        presentation.warnings.push_back(list.grouping()->warning);
    if (presentation.shown.empty())
        return failure("the workspace shows none of these runs");
    return {};
}

} // namespace

Result<Presentation> Presentation::of(std::span<const RunPtr> runs, const std::optional<Workspace>& workspace,
                                      const Notebook& notes, const ViewRequest& request)
{
    Presentation presentation{workspace ? workspace->view : ViewSettings()};
    if (const Result<void> applied = applyRequest(request, presentation.view); !applied)
        return failure(applied.error());
    presentation.budgetAxis = presentation.view.plot.xAxis;
    if (const Result<void> chosen = chooseRuns(runs, workspace, notes, request, presentation); !chosen)
        return failure(chosen.error());
    std::vector<RunPtr> shown;
    std::ranges::transform(presentation.shown, std::back_inserter(shown), &ShownRun::run);
    const std::vector<std::string> names = metricNames(shown);
    presentation.charts = chartsAskedFor(request, names, mediaNames(shown), presentation);
    for (Chart& chart : presentation.charts) {
        chart.showsExpectedEnd = chart.showsExpectedEnd || request.showsExpectedEnd;
        chart.step = request.step ? request.step : chart.step;
    }
    XAxis& axis = presentation.view.plot.xAxis;
    if (request.axis.empty() && !workspace)
        axis = sharedOwnAxis(presentation.charts, shown);
    if (const std::string fault = whyNoAxis(axis, shown, names); !fault.empty())
        return failure("--x: " + fault);
    return presentation;
}

std::vector<RunPtr> shapedBy(const Workspace& workspace, const Notebook& notes, std::span<const RunPtr> runs,
                             const std::function<void(std::string_view)>& warn)
{
    RunMoments moments;
    for (const RunPtr& run : runs)
        moments[run->id] = run;
    const RunShaper::Outcome shaped =
        RunShaper().update(moments, {notes, workspace.view.definitions(), workspace.view.alerts});
    for (const auto& [name, cause] : shaped.faults)
        warn("the workspace's metric '" + excerpt(name) + "': " + cause);
    for (const auto& [name, cause] : shaped.alertFaults)
        warn("the workspace's alert '" + excerpt(name) + "': " + cause);
    std::vector<RunPtr> result;
    for (const RunPtr& run : runs)
        result.push_back(shaped.moments.at(run->id));
    return result;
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
