#include "stepwatch/workspace/workspace_json.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/workspace/chart_json.h"
#include "stepwatch/workspace/notes_json.h"
#include "stepwatch/workspace/sweep_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>

namespace stepwatch {
namespace {

constexpr std::int64_t workspaceVersion = 4;

/// A run's id is a path too.
Workspace withPaths(const Workspace& workspace, const PathConversion& convert)
{
    Workspace result{{}, {}, workspace.view, workspace.reading, workspace.notes, workspace.panels};
    result.reading.choices.byFile.clear();
    for (const auto& [path, choice] : workspace.reading.choices.byFile)
        result.reading.choices.byFile[convert(path)] = choice;
    std::ranges::transform(workspace.roots, std::back_inserter(result.roots), convert);
    for (const auto& [id, choice] : workspace.runs)
        result.runs[convert(id)] = choice;
    for (const auto& [id, fingerprint] : workspace.fingerprints)
        result.fingerprints[convert(id)] = fingerprint;
    result.view.convertRunIds(convert);
    for (auto& [key, record] : result.notes)
        record.runId = convert(record.runId);
    std::ranges::transform(workspace.panels.selection, result.panels.selection.begin(), convert);
    return result;
}

Json readingChoiceJson(const ReadingChoice& choice)
{
    return {{"step_from", choice.stepFrom}, {"split_by", choice.splitBy}};
}

Json viewJson(const ViewSettings& view)
{
    Json charts = Json::array();
    for (const auto& [id, chart] : view.editedCharts)
        charts.push_back(chartJson(chart));
    Json alerts = Json::array();
    for (const Definition& rule : view.alerts)
        alerts.push_back({{"name", rule.name}, {"condition", rule.expression}});
    Json aliases = Json::array();
    for (const Alias& alias : view.aliases)
        aliases.push_back({{"name", alias.name}, {"for", alias.others}});
    return {{"x", view.plot.xAxis.name()},
            {"log_x", view.plot.logX},
            {"x_range", rangeJson(view.plot.xRange)},
            {"log_y", view.plot.logY},
            {"ignore_outliers", view.plot.ignoreOutliers},
            {"smoothing", smoothingJson(view.plot.smoothing)},
            {"metric_filter", view.metricFilter},
            {"run_filter", view.runs.filter},
            {"charts", std::move(charts)},
            {"pinned", view.grid.pinned},
            {"collapsed", view.grid.collapsed},
            {"unfolded", view.grid.unfolded},
            {"order", view.grid.order},
            {"maximised", view.grid.maximised},
            {"baseline", view.plot.baseline},
            {"baseline_ratio", view.plot.baselineRatio},
            {"group_by", view.runs.groupBy},
            {"colour_by", view.runs.colourBy},
            {"show_hidden", view.runs.showsArchived},
            {"follow_newest", view.runs.followsNewest},
            {"table", tableSettingsJson(view.table)},
            {"sweep", sweepJson(view)},
            {"alerts", std::move(alerts)},
            {"distinct_names", view.distinctNames},
            {"aliases", std::move(aliases)}};
}

/// The tab that now holds what a tab of an earlier release did. `fit` is still in use, for the Analysis tab's fits.
std::string presentDrawerTab(const std::string& stored)
{
    static const std::map<std::string, std::string> successors{{"compare", "table"},    {"config", "table"},
                                                               {"rank", "table"},       {"sweep", "analysis"},
                                                               {"incidents", "events"}, {"problems", ""}};
    const auto successor = successors.find(stored);
    return successor == successors.end() ? stored : successor->second;
}

/// Reads members that may be missing, and tracks the present member, to name it when nlohmann throws.
class WorkspaceReader {
public:
    std::string place;

    Workspace read(const Json& file, const PathConversion& absolute)
    {
        Workspace workspace;
        place = "roots";
        file.at("roots").get_to(workspace.roots);
        for (const auto& run : enter(file, "runs").items())
            workspace.runs[run.key()] = choiceIn(run.value());
        take(file, "patterns", workspace.reading.patterns);
        workspace.reading.choices.general = readingChoiceIn(enter(file, "reading"));
        for (const auto& source : enter(file, "sources").items())
            workspace.reading.choices.byFile[source.key()] = readingChoiceIn(source.value());
        for (const auto& run : enter(file, "fingerprints").items())
            workspace.fingerprints[run.key()] = fingerprintIn(run.value());
        const Json& panels = member(file, "panels");
        take(panels, "drawer_tab", workspace.panels.drawerTab);
        workspace.panels.drawerTab = presentDrawerTab(workspace.panels.drawerTab);
        take(panels, "side_tab", workspace.panels.sideTab);
        take(panels, "selection", workspace.panels.selection);
        const Json& view = member(file, "view");
        readView(view, workspace.view);
        const std::int64_t version = integerMember(file, "version").value_or(1);
        if (version < 2)
            readChartsOfVersion1(view, workspace.view);
        else
            readCharts(view, workspace.view);
        if (version < 4) {
            workspace = withPaths(workspace, absolute);
            workspace.notes = undatedRecords(notesOfVersion3(enter(file, "notes"), absolute));
            return workspace;
        }
        for (const auto& record : enter(file, "notes").items())
            workspace.notes[record.key()] = noteRecordIn(record.value());
        return withPaths(workspace, absolute);
    }

private:
    /// In version 3, notes were keyed by their run's path.
    static Notebook notesOfVersion3(const Json& json, const PathConversion& absolute)
    {
        Notebook notebook;
        for (const auto& run : json.items()) {
            RunNotes notes = notesIn(run.value());
            if (notes.stitch)
                notes.stitch->earlier = absolute(notes.stitch->earlier);
            setNotes(notebook, absolute(run.key()), std::move(notes));
        }
        return notebook;
    }

    const Json& enter(const Json& object, const char* key)
    {
        place = key;
        return member(object, key);
    }

    template <typename T>
    void take(const Json& object, const char* key, T& target)
    {
        if (const Json& value = enter(object, key); !value.is_null())
            value.get_to(target);
    }

    ReadingChoice readingChoiceIn(const Json& json)
    {
        ReadingChoice choice;
        take(json, "step_from", choice.stepFrom);
        take(json, "split_by", choice.splitBy);
        return choice;
    }

    static RunChoice choiceIn(const Json& run)
    {
        const std::string colour = run.at("colour").get<std::string>();
        RunChoice choice{run.at("ticked").get<bool>(), 0};
        std::from_chars(colour.data() + std::min<std::size_t>(1, colour.size()),
                        colour.data() + std::min<std::size_t>(7, colour.size()), choice.colour, 16);
        return choice;
    }

    void readView(const Json& json, ViewSettings& view)
    {
        std::string axis;
        take(json, "x", axis);
        view.plot.xAxis = XAxis::named(axis);
        take(json, "log_x", view.plot.logX);
        view.plot.xRange = rangeIn(enter(json, "x_range"));
        take(json, "log_y", view.plot.logY);
        take(json, "ignore_outliers", view.plot.ignoreOutliers);
        if (const Json& smoothing = enter(json, "smoothing"); !smoothing.is_null())
            view.plot.smoothing = smoothingIn(smoothing);
        take(json, "baseline", view.plot.baseline);
        take(json, "baseline_ratio", view.plot.baselineRatio);
        take(json, "metric_filter", view.metricFilter);
        take(json, "collapsed", view.grid.collapsed);
        take(json, "unfolded", view.grid.unfolded);
        take(json, "order", view.grid.order);
        take(json, "run_filter", view.runs.filter);
        take(json, "group_by", view.runs.groupBy);
        take(json, "colour_by", view.runs.colourBy);
        take(json, "show_hidden", view.runs.showsArchived);
        take(json, "follow_newest", view.runs.followsNewest);
        readTableMetrics(enter(json, "table_metrics"), view.table);
        readTableSettings(enter(json, "table"), view.table);
        readSweep(enter(json, "sweep"), view);
        for (const Json& rule : enter(json, "alerts"))
            view.alerts.push_back({rule.at("name").get<std::string>(), rule.at("condition").get<std::string>()});
        take(json, "distinct_names", view.distinctNames);
        for (const Json& alias : enter(json, "aliases"))
            view.aliases.push_back(
                {alias.at("name").get<std::string>(), alias.at("for").get<std::vector<std::string>>()});
    }

    void readCharts(const Json& json, ViewSettings& view)
    {
        take(json, "pinned", view.grid.pinned);
        take(json, "maximised", view.grid.maximised);
        for (const Json& item : enter(json, "charts"))
            view.setChart(chartIn(item));
    }

    /// In version 1, a chart was identified by its pattern, and its scales did not say whether that was a glob.
    void readChartsOfVersion1(const Json& json, ViewSettings& view)
    {
        for (const Json& chart : enter(json, "pinned"))
            view.grid.pinned.push_back(Chart::idFor(metricsIn(chart)));
        if (const Json& chart = enter(json, "maximised"); !chart.is_null())
            view.grid.maximised = Chart::idFor(metricsIn(chart));
        const auto chartFor = [&](const std::string& pattern) {
            const std::string glob = Chart::idFor({pattern, MetricChoice::Kind::Glob});
            const bool isGlob = view.isPinned(glob) || view.grid.maximised == glob || containsAny(pattern, {"*", "?"});
            return view.chart(isGlob ? glob : Chart::idFor({pattern}));
        };
        for (const auto& range : enter(json, "y_ranges").items()) {
            Chart chart = chartFor(range.key());
            chart.scales.yRange = rangeIn(range.value());
            view.setChart(std::move(chart));
        }
        for (const Json& pattern : enter(json, "other_y")) {
            Chart chart = chartFor(pattern.get<std::string>());
            chart.scales.logY = !view.plot.logY;
            view.setChart(std::move(chart));
        }
    }
};

} // namespace

Json workspaceJson(const Workspace& inMemory, const PathConversion& relative)
{
    const Workspace workspace = withPaths(inMemory, relative);
    Json runs = Json::object();
    for (const auto& [id, choice] : workspace.runs)
        appendMember(runs, id, {{"ticked", choice.ticked}, {"colour", fmt::format("#{:06x}", choice.colour)}});
    Json notes = Json::object();
    for (const auto& [key, record] : workspace.notes)
        appendMember(notes, key, noteRecordJson(record));
    Json fingerprints = Json::object();
    for (const auto& [id, fingerprint] : workspace.fingerprints)
        appendMember(fingerprints, id, fingerprintJson(fingerprint));
    Json sources = Json::object();
    for (const auto& [path, choice] : workspace.reading.choices.byFile)
        appendMember(sources, path, readingChoiceJson(choice));
    const OpenPanels& panels = workspace.panels;
    return {
        {"format", workspaceFormat},
        {"version", workspaceVersion},
        {"roots", workspace.roots},
        {"runs", std::move(runs)},
        {"view", viewJson(workspace.view)},
        {"patterns", workspace.reading.patterns},
        {"reading", readingChoiceJson(workspace.reading.choices.general)},
        {"sources", std::move(sources)},
        {"notes", std::move(notes)},
        {"panels", {{"drawer_tab", panels.drawerTab}, {"side_tab", panels.sideTab}, {"selection", panels.selection}}},
        {"fingerprints", std::move(fingerprints)}};
}

Result<Workspace> workspaceIn(const Json& file, const PathConversion& absolute)
{
    if (textMember(file, "format") != workspaceFormat)
        return failure("not a Stepwatch workspace");
    if (const auto supported = checkFormatVersion(file, workspaceVersion); !supported)
        return failure(supported.error());
    WorkspaceReader reader;
    try {
        return reader.read(file, absolute);
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();
        return failure(fmt::format("{}:{}", reader.place, cause.substr(cause.find(']') + 1)));
    }
}

} // namespace stepwatch
