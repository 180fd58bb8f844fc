#include "stepwatch/engine/event_gate.h"

#include "stepwatch/analysis/rank_stacks.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace stepwatch {

Json RunEvent::json() const
{
    Json fields{{"run", run},     {"path", path},          {"kind", incidentKindName(incident.kind)},
                {"name", name()}, {"step", incident.step}, {"detail", incident.detail.substr(0, 4096)}};
    fields["severity"] = severityName(incident.severity);
    if (!incident.stacks.empty())
        fields["stacks"] = stacksJson(incident);
    if (omitted > 0)
        fields["omitted"] = omitted;
    return fields;
}

bool EventGate::Allowance::spend(double now)
{
    left = std::min(burst, left + (now - std::exchange(countedAt, now)) / secondsForAnother);
    if (left < 1)
        return false;
    left -= 1;
    return true;
}

std::optional<RunEvent> EventGate::pass(RunEvent event, double now)
{
    Allowance& allowance =
        m_allowances
            .try_emplace({event.path, event.run, event.incident.kind, event.incident.severity, event.incident.rule},
                         Allowance{burst, now})
            .first->second;
    if (const std::optional<RunEvent> earlier = std::exchange(allowance.held, std::nullopt))
        event.omitted = earlier->omitted + 1;
    if (allowance.spend(now))
        return event;
    allowance.held = std::move(event);
    return std::nullopt;
}

std::vector<RunEvent> EventGate::release(double now)
{
    std::vector<RunEvent> events;
    for (auto& [key, allowance] : m_allowances) {
        if (allowance.held && allowance.spend(now))
            events.push_back(*std::exchange(allowance.held, std::nullopt));
    }
    return events;
}

} // namespace stepwatch
