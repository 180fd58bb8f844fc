#include "stepwatch/engine/answers/rank_request.h"

#include "stepwatch/workspace/view_edits.h"

namespace stepwatch {

Result<void> RankRequest::applyTo(ViewSettings& view) const
{
    RankRule rule = view.runs.ranking;
    if (const XAxis wanted = XAxis::named(axis); !axis.empty() && wanted != view.plot.xAxis) {
        edits::setXAxis(wanted).apply(view);
        if (rule.at != eachRunsEnd)
            rule.at.reset();
    }
    if (!metric.empty() && metric != rule.metric) {
        rule.metric = metric;
        rule.highestFirst.reset();
    }
    if (!at.empty()) {
        const Result<double> budget = parseBudget(at, view.plot.xAxis.unit());
        if (!budget)
            return failure("--at: " + budget.error().message);
        rule.at = *budget;
    }
    rule.highestFirst = highestFirst ? highestFirst : rule.highestFirst;
    rule.last = last ? last : rule.last;
    rule.takesBest = takesBest || (rule.takesBest && !last);
    edits::rankBy(std::move(rule)).apply(view);
    view.runs.groupBy = groupBy.value_or(view.runs.groupBy);
    return {};
}

} // namespace stepwatch
