#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/plot_arguments.h"
#include "app/cli/window_launcher.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/engine/followed_request.h"
#include "stepwatch/export/report/svg_figure.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <thread>

#include <unistd.h>

namespace stepwatch::cli {
namespace {

constexpr std::string_view nothingToDraw = "there is nothing to draw";

Result<SvgFigure> svgFigureOf(const Presentation& presentation, const PlotArguments& arguments)
{
    return SvgFigure::of(presentation, arguments.styleOver(presentation.view.figure), arguments.renames);
}

int drawWithoutQt(const PlotArguments& arguments)
{
    const ViewInput::Loaded loaded = arguments.view.load(Smoothing::mean(1));
    if (!loaded.presentation)
        return loaded.input.failureStatus();
    const Result<SvgFigure> figure = svgFigureOf(*loaded.presentation, arguments);
    if (!figure)
        return fail(figure.error().message, Misused);
    if (arguments.legend == FigureStyle::Legend::Right || arguments.legend == FigureStyle::Legend::Inside)
        printWarning("--legend: only stepwatch-gui can put it there, so it lies below");
    std::ranges::for_each(figure->warnings, printWarning);
    if (figure->isBlank)
        return fail(std::string(nothingToDraw) + ", so no figure was written");
    const Result<void> saved = arguments.output == "-"
                                   ? writeOutput(figure->svg)
                                   : writeFileAtomically(arguments.output, figure->svg, Durability::Synced);
    return loaded.input.statusFor(saved ? Done : fail(saved.error().message));
}

/// `{"svg", "warnings", "ended"}`. If there is nothing to draw, `svg` is null and the warnings say why.
Json followedFrame(const LoadedRequest& input, const PlotArguments& arguments, bool hasEnded)
{
    std::vector<std::string> warnings = input.errors;
    const auto warn = [&](const auto& texts) { std::ranges::copy(texts, std::back_inserter(warnings)); };
    warn(input.warnings);
    Json svg;
    if (!input.runs.empty()) {
        const Result<SvgFigure> figure =
            arguments.view.present(input, Smoothing::mean(1)).and_then([&](const Presentation& presentation) {
                warn(presentation.warnings);
                return svgFigureOf(presentation, arguments);
            });
        warn(figure ? figure->warnings : std::vector{figure.error().message});
        if (figure && !figure->isBlank)
            svg = figure->svg;
    }
    if (svg.is_null() && warnings.empty())
        warnings.emplace_back(nothingToDraw);
    return {{"svg", std::move(svg)}, {"warnings", warnings}, {"ended", hasEnded}};
}

/// For the Python package. Prints a line of JSON whenever the figure changes, and at most every `seconds`, until the
/// runs or the caller have ended.
int followWithoutQt(const PlotArguments& arguments, double seconds)
{
    Request request = arguments.view.input;
    if (const Result<void> taken = request.takeWorkspace(printWarning); !taken)
        return fail(taken.error().message);
    // Jupyter interrupts a cell by signalling the kernel's whole process group, and that cell is not the chart's.
    std::signal(SIGINT, SIG_IGN);
    FollowedRequest followed(std::move(request));
    const Clock& clock = Clock::system();
    const pid_t parent = ::getppid();
    std::string shown;
    // The end of standard input is not enough, since a process that the caller forked may hold the pipe open.
    for (double due = 0; ::getppid() == parent;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(shown.empty() ? 10 : 100));
        const double start = clock.steady();
        const std::optional<LoadedRequest> input = start < due ? std::nullopt : followed.update();
        if (!input)
            continue;
        std::string line = jsonText(followedFrame(*input, arguments, followed.hasEnded()), JsonDialect::Strict) + "\n";
        if (const Result<void> complete = input->checkComplete(); !complete)
            return fail(complete.error().message);
        // However many curves there are, drawing takes a fifth of a core at most.
        due = start + std::max(seconds, shown.empty() ? 0 : 5 * (clock.steady() - start));
        if (line != shown && printText(line) != Done)
            return Failed;
        if (followed.hasEnded())
            break;
        shown = std::move(line);
    }
    return Done;
}

} // namespace

Action definePlot(CLI::App& command)
{
    const auto arguments = std::make_shared<PlotArguments>();
    arguments->addTo(command);
    const auto followSeconds = std::make_shared<std::optional<double>>();
    addDurationOption(command, "--follow", *followSeconds, "")->group("");
    command.footer(
        "Examples:\n  stepwatch plot runs/ -m 'train/loss' --x train/tokens --smooth 100 -o loss.pdf\n"
        "  stepwatch plot runs/ -m 'train/loss' --group-by lr --log-x --size 85x60mm --legend inside -o loss.svg");
    return [arguments, followSeconds]() -> int {
        const bool isPiped = arguments->output == "-";
        if (*followSeconds)
            return isPiped ? followWithoutQt(*arguments, **followSeconds) : fail("--follow needs -o -", Misused);
        const std::function<int()> draw = [&] { return drawWithoutQt(*arguments); };
        if (isPiped)
            return draw();
        std::vector<std::string> words = givenWords();
        words.front() = "--figure";
        return execWindowProgram(words, extensionOf(arguments->output) == "svg" ? draw : nullptr);
    };
}

} // namespace stepwatch::cli
