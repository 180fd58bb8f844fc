#include "app/gui/figure_command.h"

#include "stepwatch/analysis/run_outline.h"
#include "stepwatch/base/unicode.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/runs/library.h"
#include "ui/charts/figure.h"

#include <QApplication>
#include <QCommandLineParser>

#include <cstdio>

namespace stepwatch::ui {
namespace {

constexpr std::size_t mostPanels = 24;

void say(const std::string& message)
{
    std::fprintf(stderr, "stepwatch: %s\n", printable(message).c_str());
}

std::vector<ChartSpec> chartsFor(const QStringList& globs, const std::vector<std::string>& names, bool together)
{
    std::vector<ChartSpec> charts;
    for (const QString& item : globs) {
        const std::string glob = item.toStdString();
        std::vector<std::string> matched;
        std::ranges::copy_if(names, std::back_inserter(matched), [&](const std::string& name) {
            return isSelectedBy({&glob, 1}, name);
        });
        if (matched.empty())
            say("warning: " + noMatchMessage("metric", glob, names));
        if (together && matched.size() > 1) {
            charts.push_back({glob, true});
            continue;
        }
        for (const std::string& name : matched) {
            if (std::ranges::find(charts, ChartSpec{name}) == charts.end())
                charts.push_back({name});
        }
    }
    return charts;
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

} // namespace

int runFigureCommand(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
        if (type == QtFatalMsg || type == QtCriticalMsg)
            say(text.toStdString());
    });
    const QApplication application(argc, argv);
    QCommandLineParser parser;
    parser.addOptions({{"figure", "", "file"},
                       {"metric", "", "glob"},
                       {"x", "", "axis"},
                       {"smooth", "", "steps"},
                       {"source", "", "format"},
                       QCommandLineOption("log-y"),
                       QCommandLineOption("together")});
    parser.process(application);

    std::vector<std::string> paths;
    for (const QString& path : parser.positionalArguments())
        paths.push_back(path.toStdString());
    const LoadedRuns loaded = loadRuns(paths, {.preferredFormat = parser.value("source").toStdString()});
    for (const Problem& problem : loaded.problems)
        say((loaded.runs.empty() ? "" : "warning: ") + problem.path + ": " + problem.message);
    for (const RunPtr& run : loaded.runs) {
        if (run->metrics.empty())
            say("warning: " + run->name + " has no curves. " + whyNoCurves(*run));
    }
    const std::vector<std::string> names = metricNames(loaded.runs);
    if (names.empty())
        return 1;
    const XAxis axis = XAxis::named(parser.value("x").toStdString());
    if (const std::string fault = whyNoAxis(axis, loaded.runs, names); !fault.empty()) {
        say("--x: " + fault);
        return 1;
    }
    const std::vector<ChartSpec> charts = chartsFor(parser.values("metric"), names, parser.isSet("together"));
    if (charts.size() > mostPanels) {
        say(std::to_string(charts.size()) + " metrics match, and a figure holds " + std::to_string(mostPanels) +
            " panels; narrow the glob, or pass --together");
        return 2;
    }
    std::vector<ShownRun> shown;
    shown.reserve(loaded.runs.size());
    for (const RunPtr& run : loaded.runs)
        shown.push_back({run, runPalette()[shown.size() % runPalette().size()]});
    const ViewSettings settings{.xAxis = axis,
                                .logY = parser.isSet("log-y"),
                                .smoothing = std::max<Step>(1, parser.value("smooth").toLongLong())};
    Figure figure(charts, shown, settings);
    for (const std::string& note : figure.notes())
        say("warning: " + note);
    if (figure.isEmpty()) {
        say("there is nothing to draw, so no figure was written");
        return 1;
    }
    const Result<void> saved = figure.save(parser.value("figure").toStdString());
    if (!saved)
        say(saved.error().message);
    return saved ? 0 : 1;
}

} // namespace stepwatch::ui
