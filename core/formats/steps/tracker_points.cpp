#include "stepwatch/formats/steps/tracker_points.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Half counts as most, as with two values at each step, but only from the third step on. One value that is logged
/// again shows nothing.
bool areMostValuesSuperseded(std::size_t superseded, std::size_t others)
{
    return superseded > std::max<std::size_t>(others, 1) || (superseded == others && others >= 3);
}

} // namespace

TrackerPoints::TrackerPoints(Contents& contents, ParsedRun& parsedRun, Order order, Choice choice)
    : m_contents(contents), m_parsedRun(parsedRun), m_order(order), m_choice(choice)
{
    offerStep(contents.alternatives, ReadingChoice::byPosition);
    if (choice == Choice::Position)
        parsedRun.step = {StepMeaning::Unit::Position, "each value's position in its metric, as you chose"};
}

void TrackerPoints::addOnOwnClock(MetricTable::Id id, const Point& point)
{
    MetricTable& metrics = m_parsedRun.metrics;
    if (id == MetricTable::refused)
        return metrics.add(id, point);
    const std::optional<Point> last = metrics.lastPoint(id);
    const Step next = last ? std::min(last->step, std::numeric_limits<Step>::max() - 1) + 1 : point.step;
    metrics.setOwnClock(id, true);
    metrics.add(id, {std::max(point.step, next), point.value, point.time});
}

void TrackerPoints::addCarefully(MetricTable::Id id, const Point& point)
{
    MetricTable& metrics = m_parsedRun.metrics;
    if (id == MetricTable::refused)
        return metrics.add(id, point);
    const std::optional<Point> last = metrics.lastPoint(id);
    if (m_choice == Choice::Position)
        return addIndexed(id, {last ? last->step + 1 : 0, point.value, point.time}, true);
    if (last && point.step > last->step && !m_states.contains(id))
        return metrics.add(id, point);
    State& state = m_states[id];
    // One point at step 0 is already where it belongs.
    if (state.positions == 1 && point.step != 0)
        state = {};
    if (state.positions > 0 || (point.step == 0 && !last && m_choice == Choice::None && !m_zeroIsStep)) {
        const bool hadSteps = m_zeroIsStep || state.hasSteps();
        addByPosition(id, state, point);
        // Going back to steps takes more evidence than leaving them, so that the points are seldom moved.
        if (state.hasSteps() && (hadSteps ? state.groups.size() > 3 * state.superseded
                                          : !areMostValuesSuperseded(state.superseded, state.groups.size())))
            moveToSteps(id, state);
        else if (state.hasSteps())
            giveOwnClock(id);
    } else {
        addToCurve(id, state, point);
        const std::size_t superseded = metrics.supersededCount(id);
        if (m_choice == Choice::None && last && point.step == last->step &&
            areMostValuesSuperseded(superseded, metrics.numbers(id) + state.late.size() - superseded))
            moveToPositions(id, state);
    }
    if (state.positions == 0 && !state.held && state.late.empty())
        m_states.erase(id);
}

void TrackerPoints::addIndexed(MetricTable::Id id, const Point& point, bool isIndexed)
{
    m_parsedRun.metrics.setIndexed(isIndexed);
    m_parsedRun.metrics.add(id, point);
    m_parsedRun.metrics.setIndexed(false);
}

void TrackerPoints::addByPosition(MetricTable::Id id, State& state, const Point& point)
{
    const bool isNewGroup = state.groups.empty() || state.groups.back().step != point.step;
    if (isNewGroup ? !state.groups.empty() && point.step <= state.highestStep
                   : !sameValue(m_parsedRun.metrics.lastPoint(id).value_or(point).value, point.value))
        ++state.superseded;
    state.highestStep = state.groups.empty() ? point.step : std::max(state.highestStep, point.step);
    if (isNewGroup)
        state.groups.push_back({state.positions, point.step});
    addIndexed(id, {state.positions, point.value, point.time}, state.positions > 0);
    ++state.positions;
}

void TrackerPoints::moveToPositions(MetricTable::Id id, State& state)
{
    flush(id, state);
    const std::size_t superseded = m_parsedRun.metrics.supersededCount(id);
    for (const Point& point : m_parsedRun.metrics.takePoints(id))
        addByPosition(id, state, point);
    state.superseded = superseded;
    giveOwnClock(id);
}

void TrackerPoints::moveToSteps(MetricTable::Id id, State& state)
{
    const std::vector<StepGroup> groups = std::exchange(state, {}).groups;
    if (m_reportedByPosition == id) {
        m_reportedByPosition.reset();
        std::erase_if(m_contents.problems,
                      [notice = noticeOfPositions(id)](const Problem& problem) { return problem.message == notice; });
    }
    m_parsedRun.metrics.setOwnClock(id, false);
    for (const Point& point : m_parsedRun.metrics.takePoints(id)) {
        const auto after = std::ranges::upper_bound(groups, point.step, {}, &StepGroup::firstPosition);
        addToCurve(id, state, {after == groups.begin() ? point.step : std::prev(after)->step, point.value, point.time});
    }
    if (!m_zeroIsStep && groups.size() > 1 && groups[0].step == 0 && groups[1].firstPosition > mostAtZero &&
        std::cmp_greater_equal(m_parsedRun.metrics.supersededCount(id), mostAtZero))
        reportManyAtZero(id);
}

void TrackerPoints::giveOwnClock(MetricTable::Id id)
{
    m_parsedRun.metrics.setOwnClock(id, true);
    if (!m_reportedByPosition) {
        m_reportedByPosition = id;
        m_contents.complain(noticeOfPositions(id));
    }
}

std::string TrackerPoints::noticeOfPositions(MetricTable::Id id) const
{
    return fmt::format("'{}' has several values at each step; such a metric goes by position, so that all are kept",
                       excerpt(m_parsedRun.metrics.name(id)));
}

void TrackerPoints::addToCurve(MetricTable::Id id, State& state, const Point& point)
{
    MetricTable& metrics = m_parsedRun.metrics;
    if (const auto last = metrics.lastPoint(id);
        !m_zeroIsStep && last && point.step == 0 && last->step > 0 && !(point.time < last->time)) {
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
        addLate(id, state, point, known);
    } else if (sameValue(known->value, point.value)) {
        state.held = point;
        m_parsedRun.tally.repeated += 1;
    } else {
        flush(id, state);
        metrics.add(id, point);
    }
}

/// Of two values at one step, the one that was logged later stands.
void TrackerPoints::addLate(MetricTable::Id id, State& state, const Point& point, const std::optional<Point>& known)
{
    if (!known)
        state.late[point.step] = point;
    else if (sameValue(known->value, point.value))
        m_parsedRun.tally.repeated += 1;
    else if (point.time < known->time)
        m_parsedRun.metrics.supersede(id, point);
    else if (const auto pending = state.late.find(point.step); pending != state.late.end())
        m_parsedRun.metrics.supersede(id, std::exchange(pending->second, point));
    else
        m_parsedRun.metrics.fill(id, {&point, 1});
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
    // Meanwhile the point has counted as a final value, or as a copy.
    if (held.step == 0)
        m_parsedRun.removeFinalValue(metrics.name(id));
    else
        m_parsedRun.tally.repeated -= 1;
    const auto last = metrics.lastPoint(id);
    const bool goesOverAgain =
        m_order == Order::Any ? pointAt(id, state, next.step).has_value() : !last || next.step <= last->step;
    if (goesOverAgain) {
        flush(id, state);
        metrics.add(id, held);
    } else if (m_order == Order::Any && !pointAt(id, state, held.step)) {
        state.late[held.step] = held;
    } else if (held.step != 0) {
        m_parsedRun.tally.repeated += 1;
    } else {
        m_parsedRun.tally.leaveOutValue("they have no step, and came in the middle of a curve", metrics.name(id),
                                        held.value);
        if (!m_reportedStray)
            m_contents.complain(fmt::format("'{}' was logged without a step in the middle of its curve, as {}; such "
                                            "values are left out",
                                            excerpt(metrics.name(id)), shortNumber(held.value)));
        m_reportedStray = true;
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

void noteStepKey(ReadingAlternatives& alternatives, std::string_view key, double value, bool isFirstValue)
{
    constexpr std::size_t mostKeys = 32;
    if (!wholeStep(value) && key != ReadingChoice::byPosition)
        std::erase(alternatives.steps, key);
    else if (isFirstValue && alternatives.steps.size() < mostKeys && key.size() <= limits::nameBytes)
        offerStep(alternatives, asUtf8(key));
}

void offerStep(ReadingAlternatives& alternatives, std::string_view name)
{
    if (std::ranges::find(alternatives.steps, name) == alternatives.steps.end())
        alternatives.steps.emplace_back(name);
}

} // namespace stepwatch
