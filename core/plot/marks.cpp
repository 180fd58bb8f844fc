#include "stepwatch/plot/marks.h"

#include <fmt/format.h>

namespace stepwatch {

double placeOfIncident(const Incident& incident, const Run& run, const RunAxis& axis)
{
    const MetricPtr metric = incident.abandoned ? run.find(incident.metric) : nullptr;
    const Series* own = nullptr;
    double highest = -infinity;
    // If several attempts have the incident's step, assume the one with the highest value there.
    for (const Series& branch : metric ? std::span(metric->abandoned) : std::span<const Series>()) {
        if (hasNoPointIn(branch, {incident.step, incident.step}))
            continue;
        const double value = branch.value(branch.lowerBound(incident.step));
        if (const double height = std::isfinite(value) ? value : infinity; height > highest) {
            highest = height;
            own = &branch;
        }
    }
    return (own != nullptr ? axis.along(*own) : axis).x(incident.step);
}

void addMarks(const ShownRun& shown, const RunAxis& axis, std::span<const std::string> metrics,
              std::vector<ChartMark>& marks)
{
    const Run& run = *shown.run;
    for (const Incident& incident : *run.incidents) {
        if (incident.kind != Incident::Kind::Resume && marks.size() < 1000 &&
            (incident.metric.empty() || std::ranges::find(metrics, incident.metric) != metrics.end()))
            marks.push_back({ChartMark::Kind::Incident,
                             placeOfIncident(incident, run, axis),
                             shown.colour,
                             run.name + ": " + describeIncident(incident),
                             {run.id, incident.step}});
    }
    for (const Step step : std::span(run.resumes).first(std::min<std::size_t>(run.resumes.size(), 1000)))
        marks.push_back({ChartMark::Kind::Resume,
                         axis.x(step),
                         shown.colour,
                         fmt::format("{}: resumed at step {}", run.name, groupedNumber(step)),
                         {run.id, step}});
    for (const Marker& marker : run.details->markers) {
        const std::string step = groupedNumber(marker.step);
        if (marker.kind == Marker::Kind::Policy)
            marks.push_back({ChartMark::Kind::Policy,
                             axis.x(marker.step),
                             shown.colour,
                             fmt::format("{}: from step {}, {}", run.name, step, marker.text),
                             {run.id, marker.step}});
        else if (marker.kind == Marker::Kind::Command && marks.size() < 2000)
            marks.push_back({ChartMark::Kind::Command,
                             axis.x(marker.step),
                             shown.colour,
                             fmt::format("{}, step {}: {}", run.name, step, marker.text),
                             {run.id, marker.step}});
        else if (marker.kind == Marker::Kind::Note)
            marks.push_back({ChartMark::Kind::Note,
                             axis.x(marker.step),
                             shown.colour,
                             fmt::format("{}, step {}: {}", run.name, step, marker.text),
                             {run.id, marker.step},
                             marker.text});
    }
}

void abbreviateRepeats(std::span<ChartMark> marks, std::set<std::string>& drawn)
{
    for (ChartMark& mark : marks)
        mark.isBrief = mark.canBeBrief() && !drawn.insert(mark.text).second;
}

} // namespace stepwatch
