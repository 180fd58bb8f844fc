#include "app/gui/figure_command.h"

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
        if (const auto nearest = nearestName(glob, names); matched.empty())
            say("no metric matches '" + glob + "'" + (nearest ? "; did you mean '" + *nearest + "'?" : ""));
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
        say(problem.path + ": " + problem.message);
    std::vector<ShownRun> shown;
    shown.reserve(loaded.runs.size());
    for (const RunPtr& run : loaded.runs)
        shown.push_back({run, runPalette()[shown.size() % runPalette().size()]});
    const std::vector<ChartSpec> charts =
        shown.empty() ? std::vector<ChartSpec>()
                      : chartsFor(parser.values("metric"), metricNames(loaded.runs), parser.isSet("together"));
    if (charts.size() > mostPanels) {
        say(std::to_string(charts.size()) + " metrics match, and a figure holds " + std::to_string(mostPanels) +
            " panels; narrow the glob, or pass --together");
        return 2;
    }
    const ViewSettings settings{.xAxis = XAxis::named(parser.value("x").toStdString()),
                                .logY = parser.isSet("log-y"),
                                .smoothing = std::max<Step>(1, parser.value("smooth").toLongLong())};
    Figure figure(charts, shown, settings);
    for (const std::string& note : figure.notes())
        say("warning: " + note);
    if (figure.isEmpty())
        return 1;
    const Result<void> saved = figure.save(parser.value("figure").toStdString());
    if (!saved)
        say(saved.error().message);
    return saved ? 0 : 1;
}

} // namespace stepwatch::ui
