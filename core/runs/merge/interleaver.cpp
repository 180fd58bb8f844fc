#include "stepwatch/runs/merge/interleaver.h"

namespace stepwatch {
namespace {

/// The step at `index` counts too, since the other writer's points were settled as coming before it.
bool goesOnFrom(const Series& now, const Series& before, std::size_t index)
{
    return index < std::min(now.size(), before.size()) && now.sharedPrefix(before) >= index &&
           now.step(index) == before.step(index);
}

} // namespace

std::pair<Point, bool> Interleaver::takeNext(Place& place) const
{
    const Point ours = m_first.at(place.inFirst);
    const Point theirs = m_second.at(place.inSecond);
    if (ours.step == theirs.step && !sameValue(ours.value, theirs.value)) {
        if (place.conflicts == 0)
            place.firstConflict = ours.step;
        ++place.conflicts;
    }
    place.inFirst += ours.step <= theirs.step ? 1 : 0;
    place.inSecond += theirs.step <= ours.step ? 1 : 0;
    return theirs.step < ours.step ? std::pair(theirs, true) : std::pair(ours, false);
}

Interleaver::Merged Interleaver::merge(const Series& first, const Series& second)
{
    if (!goesOnFrom(first, m_first, m_settled.inFirst) || !goesOnFrom(second, m_second, m_settled.inSecond)) {
        m_settled = {};
        m_points.reset();
        m_displaced = {};
    }
    m_first = first;
    m_second = second;
    // A writer may yet log its last step again.
    while (m_settled.inFirst + 1 < first.size() && m_settled.inSecond + 1 < second.size()) {
        const std::size_t conflicts = m_settled.conflicts;
        const auto [point, isSeconds] = takeNext(m_settled);
        if (m_settled.conflicts > conflicts)
            m_displaced.add(second.at(m_settled.inSecond - 1));
        if (isSeconds && !m_points) {
            m_points.emplace();
            for (std::size_t i = 0; i < m_settled.inFirst; ++i)
                m_points->add(first.at(i));
        }
        if (m_points)
            m_points->add(point);
    }
    Series points = m_points ? m_points->snapshot().points : first.slice(0, m_settled.inFirst);
    Place place = m_settled;
    std::vector<Series> displaced;
    if (place.conflicts > 0)
        displaced.push_back(m_displaced.snapshot().points);
    while (place.inFirst < first.size() && place.inSecond < second.size()) {
        const bool firstLeads = first.step(place.inFirst) <= second.step(place.inSecond);
        const Series& leader = firstLeads ? first : second;
        std::size_t& index = firstLeads ? place.inFirst : place.inSecond;
        const std::size_t from = index;
        index = leader.lowerBound(firstLeads ? second.step(place.inSecond) : first.step(place.inFirst));
        const std::size_t conflicts = place.conflicts;
        if (index == from)
            takeNext(place);
        if (place.conflicts > conflicts)
            displaced.push_back(second.slice(place.inSecond - 1, place.inSecond));
        points.extend(leader.slice(from, index));
    }
    points.extend(first.slice(place.inFirst, first.size()));
    points.extend(second.slice(place.inSecond, second.size()));
    return {std::move(points), place.conflicts, place.firstConflict, std::move(displaced)};
}

} // namespace stepwatch
