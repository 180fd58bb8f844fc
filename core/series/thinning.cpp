#include "stepwatch/series/thinning.h"

#include <set>

namespace stepwatch {
namespace {

/// The first index in [from, to) at which `isReached(summary, count)` holds of the points from `from` up to it.
template <typename Test>
std::size_t firstReaching(const Series& series, std::size_t from, std::size_t to, const Test& isReached)
{
    while (to - from > 1) {
        const std::size_t middle = from + (to - from) / 2;
        if (isReached(series.summarise(from, middle), middle - from))
            to = middle;
        else
            from = middle;
    }
    return from;
}

void addExtremes(const Series& series, std::size_t from, std::size_t to, std::set<std::size_t>& kept)
{
    const Summary all = series.summarise(from, to);
    if (all.finite > 0) {
        kept.insert(firstReaching(series, from, to, [&](Summary part, std::size_t) { return part.min == all.min; }));
        kept.insert(firstReaching(series, from, to, [&](Summary part, std::size_t) { return part.max == all.max; }));
    }
    if (all.finite < to - from)
        kept.insert(firstReaching(series, from, to, [](Summary part, std::size_t size) { return part.finite < size; }));
}

std::set<std::size_t> thinnedIndices(const Series& series, std::size_t most, std::span<const Step> wanted)
{
    const std::size_t size = series.size();
    std::set<std::size_t> kept;
    if (size <= most) {
        for (std::size_t index = 0; index < size; ++index)
            kept.insert(index);
        return kept;
    }
    kept = {0, size - 1};
    for (const Step step : wanted) {
        const std::size_t index = series.lowerBound(step);
        if (kept.size() < most && index < size && series.step(index) == step)
            kept.insert(index);
    }
    const std::size_t stretches = (most - kept.size()) / (series.summarise().finite == size ? 2 : 3);
    for (std::size_t stretch = 0; stretch < stretches; ++stretch)
        addExtremes(series, size * stretch / stretches, size * (stretch + 1) / stretches, kept);
    return kept;
}

} // namespace

std::vector<Point> thinnedPoints(const Series& series, std::size_t most, std::span<const Step> wanted)
{
    std::vector<Point> points;
    for (const std::size_t index : thinnedIndices(series, most, wanted))
        points.push_back(series.at(index));
    return points;
}

} // namespace stepwatch
