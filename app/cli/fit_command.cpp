#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/fit_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {
namespace {

int fit(const Input& input, const FitRequest& request)
{
    const Result<FitAnswer> answer = FitAnswer::of(input, request);
    if (answer && answer->refusal.empty())
        return input.printAnswer(*answer);
    if (answer)
        std::ranges::for_each(answer->warnings, printWarning);
    return fail(answer ? answer->refusal : answer.error().message);
}

} // namespace

Action defineFit(CLI::App& command)
{
    const auto request = std::make_shared<FitRequest>();
    const auto takePrediction = [request](const std::string& text) {
        // CLI11 calls back in the order in which the options were added, so --x is known by now.
        const Result<double> x = parsePosition(text, XAxis::named(request->x).unit());
        if (x.value_or(0) <= 0)
            throw CLI::ValidationError("--predict",
                                       x ? "use a number above 0, not '" + excerpt(text) + "'" : x.error().message);
        request->predictAt = *x;
    };
    command.add_option("-m,--metric", request->metric, "The metric to fit")->required()->type_name("METRIC");
    command.add_option("--x", request->x, "step, elapsed or a metric; without --each also a config key")
        ->required()
        ->type_name("METRIC");
    command.add_flag("--each", request->alongEach, "Fit along each run, and not through the runs' last points");
    command.add_option_function<std::string>("--predict", takePrediction, "Give the value to expect at this x")
        ->type_name("X");
    command.footer("Fits e + a * x^-alpha. It needs points at 4 values of x or more.\n\n"
                   "Example:\n  stepwatch fit runs/ -m eval/loss --x train/tokens --each --predict 1M");
    return reportOnRuns(command, [request](const Input& input) { return fit(input, *request); });
}

} // namespace stepwatch::cli
