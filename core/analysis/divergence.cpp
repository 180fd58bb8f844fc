#include "stepwatch/analysis/divergence.h"

#include "stepwatch/base/ranges.h"

#include <fmt/format.h>

#include <bit>

namespace stepwatch {
namespace {

/// Fewer high values in a row may be a spike.
constexpr std::size_t valuesToBlowUp = 3;
constexpr std::size_t valuesToRelapse = 32;

/// The lowest level that a whole block kept under, among at most 64 blocks of the first `end` points.
double bestLevel(const Series& series, std::size_t end)
{
    const std::size_t block = std::bit_ceil(std::max(end / 64 + 1, std::min<std::size_t>(end / 8, 8)));
    double best = infinity;
    for (std::size_t from = 0; from + block <= end; from += block)
        if (const Summary values = series.summarise(from, from + block); values.finite > 0)
            best = std::min(best, values.max);
    return best;
}

} // namespace

std::optional<Incident> findDivergence(const Series& series, const DivergenceRule& rule)
{
    if (rule.growth == 0 || series.empty())
        return std::nullopt;
    const auto hasFinite = [&](std::size_t from, std::size_t to) { return series.summarise(from, to).finite > 0; };
    std::size_t begin = 0;
    std::size_t end = series.size();
    if (!std::isfinite(series.value(end - 1)))
        end = firstIndexWhere(end, [&](std::size_t index) { return !hasFinite(index, series.size()); });
    if (!std::isfinite(series.value(0)))
        begin = firstIndexWhere(end, [&](std::size_t index) { return hasFinite(0, index + 1); });
    const std::size_t count = end - begin;
    if (count <= valuesToBlowUp)
        return std::nullopt;

    const Summary opening = series.summarise(begin, begin + std::clamp<std::size_t>(count / 4, 1, 3));
    const double start = std::max(opening.max, -opening.min);
    const auto staysAbove = [&](std::size_t values, double level) {
        return series.value(end - 1) > level && series.summarise(end - values, end).min > level;
    };
    // The first three values of a noisy metric may all be low by chance.
    const bool hasGrown =
        start > 0 && staysAbove(valuesToBlowUp, std::max(rule.growth * start, rule.floor)) &&
        staysAbove(valuesToBlowUp, 2 * series.summarise(begin, begin + std::min(count / 4, openingValues)).max);
    // A run may blow up within its first values, or die of its last one.
    const bool hasBlownUp = hasGrown || staysAbove(1, rule.explosion * std::max(std::abs(series.value(begin)), 1.0));
    const std::size_t lasting = std::clamp(count / 4, 2 * valuesToBlowUp, valuesToRelapse);
    if (!hasBlownUp && !(rule.countsRelapse && count >= 2 * lasting && staysAbove(lasting, start / 2)))
        return std::nullopt;
    const double best = bestLevel(series, end);
    if (!hasBlownUp && !(best > 0 && opening.min > 0 && staysAbove(lasting, std::max(2 * best, (best + start) / 2))))
        return std::nullopt;

    // It began where the metric last left the neighbourhood of its best level.
    const double level = best > 0 ? best : start;
    const double usual = 2 * level < series.value(end - 1) ? level : std::abs(series.value(begin));
    const std::size_t first =
        firstIndexWhere(end - 1, [&](std::size_t index) { return series.summarise(index, end).min > 2 * usual; });
    return Incident{.kind = Incident::Kind::Diverged,
                    .step = series.step(first),
                    .lastStep = series.step(end - 1),
                    .detail = fmt::format("grew from about {} to {}", shortNumber(usual, 3),
                                          shortNumber(series.value(end - 1), 4))};
}

} // namespace stepwatch
