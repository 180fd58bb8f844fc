#include "app/gui/figure_command.h"

#include "app/cli/plot_arguments.h"
#include "app/cli/terminal.h"
#include "stepwatch/plot/caption.h"
#include "ui/charts/figure.h"

#include <QApplication>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace stepwatch::ui {

namespace {

int drawFigure(const cli::PlotArguments& arguments)
{
    const cli::ViewInput::Loaded loaded = arguments.view.load(Smoothing::mean(1));
    if (!loaded.presentation)
        return loaded.input.failureStatus();
    const Presentation& presentation = *loaded.presentation;
    if (presentation.charts.size() > Figure::mostPanels)
        return cli::fail(
            fmt::format("{} metrics match, and a figure holds {} panels; narrow the glob, or pass --together",
                        presentation.charts.size(), Figure::mostPanels),
            cli::Misused);
    FigureStyle style = arguments.styleOver(presentation.view.figure);
    const Figure::Panels panels = Figure::plot(presentation.charts, presentation.shown, presentation.view.plot, style);
    const std::vector<LegendKey> entries = Figure::legendEntries(panels);
    for (const std::string& rename : arguments.renames) {
        const auto entry = parseLegendText(rename, entries);
        if (!entry)
            return cli::fail("--rename: " + entry.error().message, cli::Misused);
        style.legendTexts[entry->first] = entry->second;
    }
    Figure figure(panels, style);
    std::ranges::for_each(figure.warnings(), cli::printWarning);
    if (figure.isBlank())
        return cli::fail("there is nothing to draw, so no figure was written");
    const Result<void> saved = figure.writerTo(arguments.output)();
    return loaded.input.statusFor(saved ? cli::Done : cli::fail(saved.error().message));
}

} // namespace

int runFigureCommand(int argc, char** argv)
{
    cli::PlotArguments arguments;
    CLI::App command("Draws for stepwatch plot.");
    arguments.addTo(command);
    try {
        command.parse(argc - 1, argv + 1);
    } catch (const CLI::ParseError& error) {
        return command.exit(error) == 0 ? cli::Done : cli::Misused;
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& text) {
        if (type == QtFatalMsg || type == QtCriticalMsg)
            cli::printError(text.toStdString());
    });
    // Qt would take some of the options for its own.
    int onlyTheName = 1;
    const QApplication application(onlyTheName, argv);
    return drawFigure(arguments);
}

} // namespace stepwatch::ui
