#include "stepwatch/formats/steps/rank_filter.h"

#include <cmath>
#include <utility>

namespace stepwatch {

bool RankFilter::admits(const Row& row, Step rank, NameId lead, double value)
{
    constexpr std::size_t mostRecent = 256;
    Kind& kind = m_kinds[{lead, row.label}];
    Place place{row.epoch && !std::isnan(*row.epoch) ? *row.epoch : 0, row.counter ? row.counter->count : 0, 0};
    const auto [known, isNew] = kind.writers.try_emplace(rank, Writer{place, kind.launch});
    Writer& writer = known->second;
    if (const auto& [epoch, count, repeats] = writer.last; !isNew && place == Place{epoch, count, 0})
        place = {epoch, count, repeats + 1};
    writer.launch += place < writer.last ? 1 : 0;
    writer.last = place;
    if (writer.launch < kind.launch)
        return false;
    if (writer.launch > kind.launch) {
        kind.launch = writer.launch;
        kind.recent.clear();
    }

    const auto same = kind.recent.find(place);
    m_sawDifference = m_sawDifference || (same != kind.recent.end() && !sameValue(same->second, value));
    const Place furthest = kind.recent.empty() ? place : kind.recent.rbegin()->first;
    if (!kind.recent.empty() && (place < furthest || (place == furthest && rank > kind.furthestRank)))
        return false;
    kind.recent[place] = value;
    kind.furthestRank = rank;
    if (kind.recent.size() > mostRecent)
        kind.recent.erase(kind.recent.begin());
    return true;
}

} // namespace stepwatch
