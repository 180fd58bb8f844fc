#include "app/mcp/tool_result.h"
#include "app/mcp/tools.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/series/thinning.h"

#include <fmt/format.h>

namespace stepwatch::mcp {
namespace {

constexpr std::size_t mostCurves = 16;
constexpr std::size_t mostGaps = 8;
constexpr std::size_t mostBranches = 8;

/// Counts what the curves of a reply hold, and what they lack.
struct PointTally {
    std::size_t all = 0;
    std::size_t given = 0;
    std::size_t incidents = 0;
    std::size_t incidentsGiven = 0;
    std::size_t abandonedLeftOut = 0;
};

/// The steps of a metric's incidents, the major ones first. A spike need not be the highest point near it.
std::vector<Step> incidentStepsOf(const Run& run, const std::string& metric, bool abandoned)
{
    std::vector<Incident> incidents = *run.incidents;
    std::erase_if(incidents, [&](const Incident& incident) {
        return incident.metric != metric || incident.abandoned != abandoned;
    });
    std::ranges::stable_partition(incidents, &Incident::isMajor);
    return transformed(incidents, &Incident::step);
}

Json pointsJson(const Series& series, const MetricHistory& metric, std::span<const Step> incidentSteps,
                std::size_t most, PointTally& tally)
{
    const std::vector<Point> points = thinnedPoints(series, most, incidentSteps);
    tally.all += series.size();
    tally.given += points.size();
    for (const Step step : incidentSteps) {
        tally.incidents += series.lowerBound(step) < series.upperBound(step) ? 1 : 0;
        tally.incidentsGiven += std::ranges::binary_search(points, step, {}, &Point::step) ? 1 : 0;
    }
    Json pairs = Json::array();
    for (const Point& point : points)
        pairs.push_back({metric.isSystem() ? Json(point.time) : Json(point.step), point.value});
    return pairs;
}

/// The abandoned branches that reach into the range.
Json branchesJson(const Run& run, const MetricHistory& metric, const ExportFilter& filter, std::size_t most,
                  PointTally& tally)
{
    const std::vector<Step> incidentSteps = incidentStepsOf(run, metric.name, true);
    Json branches = Json::array();
    for (const Series& whole : metric.abandoned) {
        const Series branch = filter.range(whole);
        if (!filter.abandoned || branches.size() == mostBranches)
            tally.abandonedLeftOut += branch.size();
        else if (!branch.empty())
            branches.push_back(
                {{"count", branch.size()}, {"points", pointsJson(branch, metric, incidentSteps, most, tally)}});
    }
    return branches;
}

Json curveJson(const Run& run, const MetricHistory& metric, const ExportFilter& filter, std::size_t most,
               PointTally& tally)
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
    curve["points"] = pointsJson(series, metric, incidentStepsOf(run, metric.name, false), most, tally);
    if (Json branches = branchesJson(run, metric, filter, most, tally); !branches.empty())
        curve["abandoned"] = std::move(branches);
    return curve;
}

Json curvesJson(const Selection& selection, std::size_t mostPoints, PointTally& tally)
{
    tally = {};
    Json curves = Json::array();
    for (const SelectedRun& selected : selection.runs) {
        for (std::size_t i = 0; i < selected.metrics.size() && curves.size() < mostCurves; ++i)
            curves.push_back(curveJson(*selected.run, *selected.metrics[i], selection.filter, mostPoints, tally));
    }
    return curves;
}

void notePointsLeftOut(const PointTally& tally, bool withAbandoned, std::vector<std::string>& notes)
{
    if (tally.incidentsGiven < tally.incidents)
        notes.push_back(fmt::format("the points of {} of {} incidents; raise max_points, or narrow from and to",
                                    tally.incidents - tally.incidentsGiven, tally.incidents));
    if (tally.given < tally.all)
        notes.push_back(fmt::format(
            "{} of {} points. Incidents come first, and then each stretch keeps its lowest, its highest and its first "
            "non-finite point, so the curve looks noisier than it is. Narrow from and to for every point",
            tally.all - tally.given, tally.all));
    if (tally.abandonedLeftOut > 0)
        notes.push_back(counted(tally.abandonedLeftOut, "rolled-back point") + " in the range; " +
                        (withAbandoned
                             ? fmt::format("a curve gives its first {} branches, so narrow from and to", mostBranches)
                             : "pass abandoned=true for them"));
}

Result<Reply> getMetrics(const LoadedRequest& input, const Arguments& arguments)
{
    const ExportFilter filter{.metrics = arguments.texts("metrics"),
                              .from = arguments.integer("from"),
                              .to = arguments.integer("to"),
                              .abandoned = arguments.flag("abandoned")};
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
    PointTally tally;
    Json curves = curvesJson(selection, most, tally);
    while (sizeInReply(curves) > Reply::mostDataBytes - 100 && most > fewestThinnedPoints) {
        most = std::max(most * 3 / 4, fewestThinnedPoints);
        curves = curvesJson(selection, most, tally);
    }
    if (curves.size() < curveCount)
        reply.leftOut.push_back(
            fmt::format("{} of {} curves; name fewer runs or metrics", curveCount - curves.size(), curveCount));
    notePointsLeftOut(tally, filter.abandoned, reply.leftOut);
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
             {"abandoned", Flag, "Add the branches that a resume rolled back, where a spike may lie."},
             {"max_points", Integer, "For each curve. By default 100.", false, {{fewestThinnedPoints, 1000}}}},
            withRuns(runs, getMetrics)};
}

} // namespace stepwatch::mcp
