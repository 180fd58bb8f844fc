#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/fit/run_fits.h"
#include "stepwatch/base/text/unicode.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {

namespace {

Json fitJson(const RunFit& result, const FitRequest& request)
{
    const PowerLaw& law = result.fit.law();
    Json json{{"runs", Json::array()}, {"e", law.e}, {"a", law.a}, {"alpha", law.alpha}};
    for (const RunPtr& run : result.runs)
        json["runs"].push_back(run->name);
    if (const std::optional<Estimate>& estimate = result.prediction)
        json["prediction"] = {{"x", request.predictAt.value_or(0)},
                              {"value", estimate->value},
                              {"low", estimate->low},
                              {"high", estimate->high}};
    json["warnings"] = result.warnings;
    return json;
}

int printFit(const RunFit& result, const FitRequest& request)
{
    std::string text;
    for (const std::string& line : result.describe(request))
        text += (text.empty() ? "" : "  ") + printable(line) + "\n";
    if (request.alongEach)
        return printText(text);
    TextRows rows{{"RUN", request.x, request.metric, "RESIDUAL"}};
    for (const PowerLawFit::Datum& datum : result.fit.data())
        rows.push_back({datum.name, shortNumber(datum.x, 4), shortNumber(datum.y),
                        shortNumber(datum.y - result.fit.predict(datum.x).value, 2)});
    return printText(text + "\n") == Done ? printTable(rows) : Failed;
}

int fit(const Input& input, const FitRequest& request)
{
    const std::vector<Subject> subjects = input.subjects();
    const bool isKey = !request.alongEach && std::ranges::any_of(subjects, [&](const Subject& subject) {
        return lookUp(*subject.config, request.x.substr(request.x.starts_with("config.") ? 7 : 0)) != nullptr;
    });
    const XAxis axis = XAxis::named(request.x);
    if (!input.checkMetric(request.metric) ||
        (axis.kind == XAxis::Kind::Metric && !isKey && !input.checkMetric(axis.metric)))
        return Failed;
    const RunFits fits = fitRuns(subjects, request);
    Json document{{"fits", Json::array()}, {"left_out", Json::array()}};
    for (const auto& [run, reason] : fits.leftOut) {
        printWarning(run->name + " is left out: " + reason);
        document["left_out"].push_back({{"name", run->name}, {"reason", reason}});
    }
    if (fits.fits.empty()) {
        printError("no fit: " + (fits.refusal.empty() ? "every run is left out" : fits.refusal));
        return Failed;
    }
    for (const RunFit& result : fits.fits) {
        for (const std::string& warning : result.warnings)
            printWarning((request.alongEach ? result.runs.front()->name + ": " : "") + warning);
        document["fits"].push_back(fitJson(result, request));
        if (!input.asJson && printFit(result, request) != Done)
            return Failed;
    }
    return input.asJson ? input.print(std::move(document)) : Done;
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
