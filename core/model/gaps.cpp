#include "stepwatch/model/gaps.h"

namespace stepwatch {

bool hasNoPointIn(const Series& series, StepRange steps)
{
    return series.upperBound(steps.last) <= series.lowerBound(steps.first);
}

std::vector<Series> splitAtGaps(const Series& series, const Gaps& gaps)
{
    std::vector<std::size_t> ends{series.size()};
    for (const StepRange gap : gaps) {
        if (hasNoPointIn(series, gap))
            ends.push_back(series.lowerBound(gap.first));
    }
    std::ranges::sort(ends);
    std::vector<Series> parts;
    std::size_t start = 0;
    for (const std::size_t end : ends) {
        if (start < end)
            parts.push_back(series.slice(start, end));
        start = end;
    }
    return parts;
}

Series withoutSteps(Series series, std::span<const StepRange> ranges)
{
    for (const StepRange steps : ranges) {
        if (hasNoPointIn(series, steps))
            continue;
        const Series after = series.slice(series.upperBound(steps.last), series.size());
        series.truncate(series.lowerBound(steps.first));
        series.extend(after);
    }
    return series;
}

bool hasGapBetween(Step before, Step after, const Gaps& gaps)
{
    return std::ranges::any_of(gaps, [&](StepRange gap) { return before < gap.first && gap.last < after; });
}

} // namespace stepwatch
