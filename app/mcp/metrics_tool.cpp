#include "app/mcp/tool_result.h"
#include "app/mcp/tools.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/series/thinning.h"

#include <fmt/format.h>

namespace stepwatch::mcp {
namespace {

constexpr std::size_t mostCurves = 16;
constexpr std::size_t mostGaps = 8;

/// The steps of a metric's incidents, the major ones first. A spike need not be the highest point near it.
std::vector<Step> incidentStepsOf(const Run& run, const std::string& metric)
{
    std::vector<Incident> incidents = *run.incidents;
    std::erase_if(incidents, [&](const Incident& incident) { return incident.metric != metric || incident.abandoned; });
    std::ranges::stable_partition(incidents, &Incident::isMajor);
    return transformed(incidents, &Incident::step);
}

Json curveJson(const Run& run, const MetricHistory& metric, const ExportFilter& filter, std::size_t most)
{
    const Series series = filter.range(metric.points);
    const Summary summary = series.summarise();
    Json curve{{"run", run.name}, {"metric", metric.name}, {"count", series.size()}};
    if (summary.finite > 0)
        curve.update({{"min", summary.min}, {"max", summary.max}, {"mean", summary.mean()}});
    if (summary.finite < series.size())
        curve["not_finite"] = series.size() - summary.finite;
    if (const std::size_t abandoned = filter.countAbandoned(metric); abandoned > 0)
        curve["abandoned_points"] = abandoned;
    if (const Gaps gaps = metric.isSystem() ? Gaps() : filter.gapsOf(metric, run); !gaps.empty()) {
        curve["gap_count"] = gaps.size();
        for (const StepRange& gap : std::span(gaps).first(std::min(gaps.size(), mostGaps)))
            curve["gaps"].push_back({gap.first, gap.last});
    }
    curve["x"] = metric.isSystem() ? "time" : metric.hasOwnClock ? "own count" : metric.indexed ? "position" : "step";
    Json& points = curve["points"] = Json::array();
    for (const Point& point : thinnedPoints(series, most, incidentStepsOf(run, metric.name)))
        points.push_back({metric.isSystem() ? Json(point.time) : Json(point.step), point.value});
    return curve;
}

Json curvesJson(const Selection& selection, std::size_t mostPoints)
{
    Json curves = Json::array();
    for (const SelectedRun& selected : selection.runs) {
        for (std::size_t i = 0; i < selected.metrics.size() && curves.size() < mostCurves; ++i)
            curves.push_back(curveJson(*selected.run, *selected.metrics[i], selection.filter, mostPoints));
    }
    return curves;
}

Result<Reply> getMetrics(const LoadedRequest& input, const Arguments& arguments)
{
    const ExportFilter filter{
        .metrics = arguments.texts("metrics"), .from = arguments.integer("from"), .to = arguments.integer("to")};
    if (filter.from && filter.to && *filter.from > *filter.to)
        return failure("from is after to");
    const Selection selection(input.runs, filter);
    std::size_t curveCount = 0;
    for (const SelectedRun& selected : selection.runs)
        curveCount += selected.metrics.size();
    Reply reply{.warnings = noMatchMessages("metric", filter.metrics, metricNames(input.runs))};
    if (curveCount == 0)
        return failure(reply.warnings.empty() ? "these runs have no curves" : joined(reply.warnings, "\n"));

    // Fewer points for all are better than a curve whose end is cut off.
    std::size_t most = arguments.integer("max_points").value_or(100);
    Json curves = curvesJson(selection, most);
    while (sizeInReply(curves) > Reply::mostDataBytes - 100 && most > fewestThinnedPoints) {
        most = std::max(most * 3 / 4, fewestThinnedPoints);
        curves = curvesJson(selection, most);
    }
    if (curves.size() < curveCount)
        reply.leftOut.push_back(
            fmt::format("{} of {} curves; name fewer runs or metrics", curveCount - curves.size(), curveCount));
    std::size_t all = 0;
    std::size_t given = 0;
    for (const Json& curve : curves) {
        all += curve["count"].get<std::size_t>();
        given += curve["points"].size();
    }
    if (given < all)
        reply.leftOut.push_back(fmt::format("{} of {} points. Each stretch keeps its lowest, its highest and its first "
                                            "non-finite point, so the curve looks noisier than it is. Narrow from and "
                                            "to for every point",
                                            all - given, all));
    reply.data["curves"] = std::move(curves);
    return reply;
}

} // namespace

Tool getMetricsTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {"get_metrics",
            "The points of some metrics as [step, value], with the count, min, max and mean of every point in the "
            "range. A long curve is thinned to points that were logged, and keeps its spikes and NaNs.",
            {{"metrics", Texts, "Names of metrics, or globs such as train/*.", true},
             runsParameter(),
             whereParameter(),
             deriveParameter(),
             {"from", Integer, "The first step."},
             {"to", Integer, "The last step."},
             {"max_points", Integer, "For each curve. By default 100.", false, {{fewestThinnedPoints, 1000}}}},
            withRuns(runs, getMetrics)};
}

} // namespace stepwatch::mcp
