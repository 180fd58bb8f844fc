#include "stepwatch/engine/answers/fit_answer.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

Json fitJson(const RunFit& result, const FitRequest& request)
{
    const PowerLaw& law = result.fit.law();
    Json json{{"runs", transformed(result.runs, &Run::name)}, {"e", law.e}, {"a", law.a}, {"alpha", law.alpha}};
    if (const std::optional<Estimate>& estimate = result.prediction)
        json["prediction"] = {{"x", request.predictAt.value_or(0)},
                              {"value", estimate->value},
                              {"low", estimate->low},
                              {"high", estimate->high}};
    json["warnings"] = result.warnings;
    return json;
}

} // namespace

Result<FitAnswer> FitAnswer::of(const LoadedRequest& input, const FitRequest& request)
{
    const std::vector<Subject> subjects = input.subjects();
    const bool isKey = !request.alongEach && std::ranges::any_of(subjects, [&](const Subject& subject) {
        return lookUp(*subject.config, request.x.substr(request.x.starts_with("config.") ? 7 : 0)) != nullptr;
    });
    const XAxis axis = XAxis::named(request.x);
    Result<void> found = input.findMetric(request.metric);
    if (found && axis.kind == XAxis::Kind::Metric && !isKey)
        found = input.findMetric(axis.metric);
    if (!found)
        return failure(found.error());

    FitAnswer answer{request, fitRuns(subjects, request)};
    for (const auto& [run, reason] : answer.fits.leftOut)
        answer.warnings.push_back(run->name + " is left out: " + reason);
    for (const RunFit& result : answer.fits.fits) {
        for (const std::string& warning : result.warnings)
            answer.warnings.push_back((request.alongEach ? result.runs.front()->name + ": " : "") + warning);
    }
    if (answer.fits.fits.empty())
        answer.refusal = "no fit: " + (answer.fits.refusal.empty() ? "every run is left out" : answer.fits.refusal);
    return answer;
}

Json FitAnswer::json() const
{
    Json document{{"fits", Json::array()}, {"left_out", Json::array()}};
    for (const RunFit& result : fits.fits)
        document["fits"].push_back(fitJson(result, request));
    for (const auto& [run, reason] : fits.leftOut)
        document["left_out"].push_back({{"name", run->name}, {"reason", reason}});
    return document;
}

TableForm FitAnswer::table() const
{
    TableForm form(1);
    for (const RunFit& result : fits.fits) {
        const std::vector<std::string> lines = result.describe(request);
        for (const std::string& line : lines)
            form.front().lines.push_back((&line == &lines.front() ? "" : "  ") + line);
        if (request.alongEach)
            continue;
        TextRows rows{{"RUN", request.x, request.metric, "RESIDUAL"}};
        for (const PowerLawFit::Datum& datum : result.fit.data())
            rows.push_back({datum.name, shortNumber(datum.x, 4), shortNumber(datum.y),
                            shortNumber(datum.y - result.fit.predict(datum.x).value, 2)});
        form.push_back({.rows = std::move(rows)});
    }
    return form;
}

} // namespace stepwatch
