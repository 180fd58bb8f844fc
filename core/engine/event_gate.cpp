#include "stepwatch/engine/event_gate.h"

#include <algorithm>
#include <utility>

namespace stepwatch {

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
