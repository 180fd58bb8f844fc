#include "stepwatch/formats/steps/tracker_points.h"

#include <fmt/format.h>

namespace stepwatch {

void TrackerPoints::addCarefully(MetricTable::Id id, const Point& point)
{
    MetricTable& metrics = m_parsedRun.metrics;
    if (id == MetricTable::refused)
        return;
    const std::optional<Point> last = metrics.lastPoint(id);
    if (last && point.step > last->step && !m_states.contains(id))
        return metrics.add(id, point);
    State& state = m_states[id];
    if (point.step == 0 && (!last || state.positions > 0)) {
        metrics.setIndexed(state.positions > 0);
        metrics.add(id, {state.positions++, point.value, point.time});
        metrics.setIndexed(false);
        return;
    }
    // The metric has steps after all, so its earlier points were repeats of step 0 rather than positions.
    if (const Step positions = std::exchange(state.positions, 0); positions > 1 && last) {
        if (positions > mostAtZero)
            reportManyAtZero(id);
        metrics.clear(id);
        metrics.add(id, {0, last->value, last->time});
    }
    addToCurve(id, state, point);
    if (!state.held && state.late.empty())
        m_states.erase(id);
}

void TrackerPoints::addToCurve(MetricTable::Id id, State& state, const Point& point)
{
    MetricTable& metrics = m_parsedRun.metrics;
    if (const auto last = metrics.lastPoint(id);
        last && point.step == 0 && last->step > 0 && !(point.time < last->time)) {
        state.held = point;
        if (++state.closingValues > mostAtZero)
            reportManyAtZero(id);
        return m_parsedRun.setFinalValue(metrics.name(id), point.value);
    }
    if (state.held)
        settleHeld(id, state, point);
    const std::optional<Point> last = metrics.lastPoint(id);
    if (m_order == Order::AsLogged || !last || point.step >= last->step)
        return metrics.add(id, point);
    const std::optional<Point> known = pointAt(id, state, point.step);
    if (!known || point.time < last->time) {
        if (!known || point.time >= known->time)
            state.late[point.step] = point;
    } else if (sameValue(known->value, point.value)) {
        state.held = point;
    } else {
        flush(id, state);
        metrics.add(id, point);
    }
}

void TrackerPoints::reportManyAtZero(MetricTable::Id id)
{
    if (!m_reportedManyAtZero) {
        m_reportedManyAtZero = true;
        m_contents.complain(fmt::format(
            "'{}' was logged with steps, and also several times without one; of those values the last stands",
            excerpt(m_parsedRun.metrics.name(id))));
    }
}

void TrackerPoints::settleHeld(MetricTable::Id id, State& state, const Point& next)
{
    MetricTable& metrics = m_parsedRun.metrics;
    const Point held = *std::exchange(state.held, std::nullopt);
    m_parsedRun.removeFinalValue(metrics.name(id));
    const auto last = metrics.lastPoint(id);
    const bool goesOverAgain =
        m_order == Order::Any ? pointAt(id, state, next.step).has_value() : !last || next.step <= last->step;
    if (goesOverAgain) {
        flush(id, state);
        metrics.add(id, held);
    } else if (m_order == Order::Any && !pointAt(id, state, held.step)) {
        state.late[held.step] = held;
    } else if (held.step == 0 && !m_reportedStray) {
        m_reportedStray = true;
        m_contents.complain(fmt::format("'{}' was logged without a step in the middle of its curve, as {}; such values "
                                        "are left out",
                                        excerpt(metrics.name(id)), shortNumber(held.value)));
    }
}

std::optional<Point> TrackerPoints::pointAt(MetricTable::Id id, const State& state, Step step) const
{
    const auto late = state.late.find(step);
    return late != state.late.end() ? late->second : m_parsedRun.metrics.pointAt(id, step);
}

void TrackerPoints::flush(MetricTable::Id id, State& state)
{
    std::vector<Point> points;
    for (const auto& [step, point] : std::exchange(state.late, {}))
        points.push_back(point);
    m_parsedRun.metrics.fill(id, points);
}

void TrackerPoints::flush()
{
    for (auto& [id, state] : m_states)
        flush(id, state);
}

} // namespace stepwatch
