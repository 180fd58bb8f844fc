#include "stepwatch/plot/expected_end.h"

#include "stepwatch/analysis/fit/run_fits.h"

#include <fmt/format.h>

#include <algorithm>

namespace stepwatch {

void addExpectedEnds(const XAxis& axis, ChartContent& content)
{
    if (axis.kind != XAxis::Kind::Step || content.isRelative || !content.groups.empty()) {
        content.notes.emplace_back("an expected end needs the step as x, no baseline and no groups");
        return;
    }
    bool anyHasStepsToGo = false;
    for (std::size_t place = 0; place < content.curves.size(); ++place) {
        const Curve& curve = content.curves[place];
        const Step end = curve.run->details->totalSteps.value_or(0);
        if (curve.points.empty() || end <= curve.run->lastStep || curve.metric->indexed || curve.metric->hasOwnClock)
            continue;
        anyHasStepsToGo = true;
        const Result<PowerLawFit> fit = fitAlong(curve.points, curve.axis);
        if (!fit) {
            content.notes.push_back(curve.label + " has no expected end: " + fit.error().message);
            continue;
        }
        const auto x = static_cast<double>(end);
        const bool isDoubtful = !fit->warnings().empty() || !fit->warningFor(x).empty();
        if (isDoubtful)
            content.notes.push_back(curve.label + ": " +
                                    (fit->warnings().empty() ? fit->warningFor(x) : fit->warnings().front()));
        const std::string detail =
            fmt::format(" at {}: {} {}", groupedNumber(end), isDoubtful ? "perhaps" : "about", fit->predict(x).text());
        content.legend.push_back({.label = curve.label + detail,
                                  .colour = curve.colour,
                                  .dashes = 1,
                                  .name = content.hasSeveralMetrics ? curve.label : curve.run->name,
                                  .detail = detail});
        content.expected.push_back({place, *fit, end});
    }
    if (!anyHasStepsToGo)
        content.notes.emplace_back("no expected end: no run here has a planned length that it is short of");
}

Trace expectedTrace(const ExpectedEnd& expected, const Curve& curve, const Scale& x, const TraceOptions& options)
{
    Trace trace{.dense = true};
    const auto start = static_cast<double>(curve.points.back().step);
    for (int column = 0; column < options.columns; ++column) {
        const double step = x.valueAt((column + 0.5) / options.columns);
        if (step <= start || step > static_cast<double>(expected.end))
            continue;
        if (const Estimate estimate = expected.fit.predict(step); !options.positiveOnly || estimate.low > 0)
            trace.strokes.push_back(
                {column + 0.5, estimate.low, estimate.high, estimate.value, !trace.strokes.empty()});
    }
    return trace;
}

} // namespace stepwatch
