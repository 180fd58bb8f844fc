#include "stepwatch/plot/curve.h"

namespace stepwatch {

std::vector<PlacedBranch> placeBranches(std::span<const Series> branches, const RunAxis& axis, std::size_t most)
{
    std::vector<PlacedBranch> placed;
    for (const Series& branch : branches.last(std::min(branches.size(), most))) {
        const RunAxis own = axis.along(branch);
        if (Series points = own.clip(branch); !points.empty())
            placed.push_back({own, std::move(points)});
    }
    return placed;
}

bool isInGap(double x, const Series& points, const Gaps& gaps, const RunAxis& axis)
{
    return std::ranges::any_of(axis.withGapsOfAxis(gaps),
                               [&](StepRange gap) { return axis.isAmong(gap, x) && hasNoPointIn(points, gap); });
}

} // namespace stepwatch
