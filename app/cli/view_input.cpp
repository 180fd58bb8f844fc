#include "app/cli/view_input.h"

#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/details_tree.h"
#include "stepwatch/model/system_metrics.h"
#include "stepwatch/workspace/chart_draft.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

void ViewInput::addTo(CLI::App& command)
{
    input.findsIncidents = true;
    addReadingOptions(command, input);
    addListOption(command, "-m,--metric", request.metrics,
                  "The metrics or media to draw, a chart each, or a layer map such as grad/layer_N; may be repeated. "
                  "By default a workspace's own, or an overview");
    command.add_flag("--together", request.together, "Draw all the metrics of each glob on one chart");
    command.add_option("--x", request.ranking.axis, "step, elapsed, time, or a rising metric")->type_name("METRIC");
    const auto takeSmoothing = [this](const std::string& text) {
        request.smoothing = parseSmoothing(text).value_or(std::nullopt);
        if (!request.smoothing)
            throw CLI::ValidationError("--smooth", "use a number from 0 up, not '" + text + "'");
    };
    command
        .add_option_function<std::string>(
            "--smooth", takeSmoothing, "A window in steps, or below 1 the weight of TensorBoard's exponential average")
        ->type_name("W");
    command.add_flag("--log-x", request.logX, "A logarithmic x axis");
    command.add_flag("--log-y", request.logY, "A logarithmic y axis");
    command.add_flag("--ignore-outliers", request.ignoresOutliers,
                     "Fit y to the bulk of the values; arrows mark what is off the scale");
    command.add_flag("--expected-end", request.showsExpectedEnd,
                     "Draw where each run that has steps to go is likely to end");
    addStepOption(command, "--step", request.step, "Show the media nearest to this step, and not the newest");
    addGroupOption(command, request.ranking.groupBy);
    addChoiceOption(
        command, "--centre,--center", GroupStyle::centreNames,
        [this](std::size_t place) { request.centre = static_cast<GroupStyle::Centre>(place); }, "A group's line");
    addChoiceOption(
        command, "--band", GroupStyle::bandNames,
        [this](std::size_t place) { request.band = static_cast<GroupStyle::Band>(place); },
        "A group's band: standard deviation, standard error, or least to greatest");
}

Result<Presentation> ViewInput::present(const LoadedRequest& loaded, const Smoothing& smoothing) const
{
    ViewRequest wanted = request;
    if (!loaded.requested->request().workspace)
        wanted.smoothing = request.smoothing.value_or(smoothing);
    return Presentation::of(loaded, wanted);
}

ViewInput::Loaded ViewInput::load(const Smoothing& smoothing) const
{
    Loaded loaded{Input::read(input)};
    if (loaded.input.runs.empty())
        return loaded;
    for (const RunPtr& run : loaded.input.runs) {
        if (trainingMetricCount(*run) == 0 && run->media.empty())
            printWarning(run->name + " has no curves. " + whyNoCurves(*run));
    }
    if (const Result<Presentation> presentation = present(loaded.input, smoothing)) {
        std::ranges::for_each(presentation->warnings, printWarning);
        loaded.presentation = *presentation;
    } else {
        printError(presentation.error().message);
    }
    return loaded;
}

} // namespace stepwatch::cli
