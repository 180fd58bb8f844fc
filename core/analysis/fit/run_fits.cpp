#include "stepwatch/analysis/fit/run_fits.h"

#include "stepwatch/analysis/sweep/config_columns.h"

#include <numeric>

namespace stepwatch {
namespace {

/// The value of the axis `name` at `step`, which is that of the run's last point.
std::optional<double> finalX(const Subject& subject, std::string_view name, Step step)
{
    const XAxis axis = XAxis::named(name);
    if (const auto placed = RunAxis::of(*subject.run, axis))
        return placed->x(step);
    // A model's size may be logged as a metric that never changes.
    if (const MetricPtr metric = subject.run->find(axis.metric); metric && !metric->points.empty())
        return metric->points.value(std::max<std::size_t>(metric->points.upperBound(step), 1) - 1);
    skipPrefix(name, "config.");
    const ConfigValue* const value = lookUp(*subject.config, name);
    return value == nullptr ? std::nullopt : value->number ? value->number : parseTypedNumber(value->text);
}

Result<PowerLawFit::Datum> lastPointOf(const Subject& subject, const FitRequest& request)
{
    const MetricPtr metric = subject.run->find(request.metric);
    if (!metric || metric->outline.count == 0)
        return failure("it has no " + request.metric);
    if (!std::isfinite(metric->outline.last))
        return failure("it ends in " + shortNumber(metric->outline.last));
    const std::optional<double> x =
        finalX(subject, request.x, runStepOf(*subject.run, *metric, metric->outline.steps.last));
    if (!x)
        return failure("it has no " + request.x);
    if (!(*x > 0 && std::isfinite(*x)))
        return failure("its " + request.x + " is " + shortNumber(*x) + ", and not above 0");
    return PowerLawFit::Datum{*x, metric->outline.last, subject.run->name};
}

Result<PowerLawFit> fitAlongRun(const Run& run, const FitRequest& request)
{
    const MetricPtr metric = run.find(request.metric);
    const auto axis = RunAxis::of(run, XAxis::named(request.x), metric);
    if (!metric || !axis)
        return failure("it has no " + (metric ? "rising " + request.x : request.metric));
    return fitAlong(axis->clip(metric->points), *axis);
}

RunFit completed(std::vector<RunPtr> runs, PowerLawFit fit, const FitRequest& request)
{
    RunFit result{std::move(runs), std::move(fit)};
    result.warnings = result.fit.warnings();
    if (request.predictAt) {
        result.prediction = result.fit.predict(*request.predictAt);
        result.warnings.push_back(result.fit.warningFor(*request.predictAt));
    }
    std::vector<std::string> early;
    for (const RunPtr& run : result.runs) {
        if (!request.alongEach && (run->state == RunState::Crashed ||
                                   (run->state != RunState::Finished && run->details->totalSteps > run->lastStep)))
            early.push_back(run->name);
    }
    if (!early.empty())
        result.warnings.push_back("short of their planned length, so not yet on the law: " + joined(early, ", "));
    std::erase(result.warnings, "");
    return result;
}

} // namespace

std::vector<std::string> RunFit::describe(const FitRequest& request) const
{
    std::vector lines{(request.alongEach ? "along " + runs.front()->name
                                         : "through the last points of " + counted(runs.size(), "run")) +
                          ", with 95% intervals",
                      request.metric + " = " + fit.law().formula() + ", where x is " + request.x,
                      "alpha = " + fit.alpha().text()};
    if (prediction)
        lines.push_back("at " + shortNumber(request.predictAt.value_or(0), 4) + ": " + prediction->text());
    return lines;
}

Result<PowerLawFit> fitAlong(const Series& points, const RunAxis& axis)
{
    constexpr int stretches = 40;
    constexpr std::size_t fewest = 8;
    if (!points.empty() && !std::isfinite(points.back().value))
        return failure("it ends in " + shortNumber(points.back().value));
    const double end = points.empty() ? 0 : axis.x(points.back().step);
    std::size_t from = end > 0 ? axis.lowerBound(points, end / 10) : points.size();
    if (points.size() - from < fewest)
        return failure("a fit along a run needs 8 points after its first tenth, and it has " +
                       std::to_string(points.size() - from));
    const double start = axis.x(points.step(from));
    std::vector<PowerLawFit::Datum> data;
    for (int i = 1; i <= stretches; ++i) {
        const std::size_t to = i == stretches
                                   ? points.size()
                                   : axis.upperBound(points, start * std::pow(end / start, 1.0 * i / stretches));
        if (const Summary stretch = points.summarise(from, std::max(from, to)); stretch.finite > 0)
            data.push_back({std::midpoint(axis.x(points.step(from)), axis.x(points.step(to - 1))), stretch.mean()});
        from = std::max(from, to);
    }
    return PowerLawFit::through(std::move(data), true);
}

RunFits fitRuns(std::span<const Subject> subjects, const FitRequest& request)
{
    RunFits result;
    using LastPoint = std::pair<PowerLawFit::Datum, RunPtr>;
    std::vector<LastPoint> lastPoints;
    for (const Subject& subject : subjects) {
        const Result<void> taken = request.alongEach
                                       ? fitAlongRun(*subject.run, request).map([&](const PowerLawFit& fit) {
                                             result.fits.push_back(completed({subject.run}, fit, request));
                                         })
                                       : lastPointOf(subject, request).map([&](const PowerLawFit::Datum& datum) {
                                             lastPoints.emplace_back(datum, subject.run);
                                         });
        if (!taken)
            result.leftOut.emplace_back(subject.run, taken.error().message);
    }
    if (request.alongEach)
        return result;
    std::ranges::stable_sort(lastPoints, {}, [](const auto& item) { return item.first.x; });
    if (const Result<PowerLawFit> fit = PowerLawFit::through(transformed(lastPoints, &LastPoint::first), false))
        result.fits.push_back(completed(transformed(lastPoints, &LastPoint::second), *fit, request));
    else
        result.refusal = fit.error().message;
    return result;
}

std::vector<std::string> axesForFit(std::span<const Subject> subjects)
{
    std::vector<std::string> names;
    for (const XAxis& axis : availableAxes(transformed(subjects, &Subject::run))) {
        if (axis.kind != XAxis::Kind::ClockTime)
            names.push_back(axis.name());
    }
    for (const ConfigColumn& column : differingColumns(subjects)) {
        if (column.role == ConfigColumn::Role::Setting && column.isNumeric())
            names.push_back("config." + column.key);
    }
    std::ranges::stable_sort(names, {}, [](const std::string& name) {
        const std::string lower = lowerCase(name);
        return containsAny(lower, {"flop", "compute"}) ? 0
               : contains(lower, "token")              ? 1
               : contains(lower, "params")             ? 2
                                                       : 3;
    });
    return names;
}

} // namespace stepwatch
