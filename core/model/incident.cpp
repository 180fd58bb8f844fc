#include "stepwatch/model/incident.h"

#include "stepwatch/base/text/numbers.h"

#include <fmt/format.h>

#include <array>

namespace stepwatch {

std::string_view incidentKindName(Incident::Kind kind)
{
    static constexpr std::array<std::string_view, 10> names{"spike",       "non-finite", "resume", "stalled",
                                                            "crashed",     "unfinished", "alert",  "diverged",
                                                            "running-out", "slow"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view severityName(Incident::Severity severity)
{
    return severity == Incident::Severity::Major ? "major" : "minor";
}

std::string Incident::key() const
{
    return fmt::format("{} {} {} {} {}", incidentKindName(kind), step, abandoned, metric, rule);
}

std::string describeIncident(const Incident& incident)
{
    const std::string subject = incident.kind == Incident::Kind::Alert ? " '" + incident.rule + "'"
                                : incident.metric.empty()              ? ""
                                                                       : " in " + incident.metric;
    return fmt::format("{}{} at step {}{}{}", incidentKindName(incident.kind), subject, groupedNumber(incident.step),
                       incident.abandoned ? ", since rolled back" : "",
                       incident.detail.empty() ? "" : ": " + incident.detail);
}

} // namespace stepwatch
