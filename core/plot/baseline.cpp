#include "stepwatch/plot/baseline.h"

#include <algorithm>
#include <cmath>

namespace stepwatch {

Gaps gapsOfBaseline(const Curve& curve, const Curve& baseline)
{
    const std::vector<Series> parts = splitAtGaps(baseline.points, baseline.axis.withGapsOfAxis(baseline.gaps));
    Gaps gaps;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        const Step first = curve.axis.stepFrom(std::nextafter(baseline.axis.x(parts[i - 1].back().step), infinity));
        const Step end = curve.axis.stepFrom(baseline.axis.x(parts[i].front().step));
        gaps.push_back({first, std::max(end, std::numeric_limits<Step>::min() + 1) - 1});
    }
    return gaps;
}

std::size_t RelativeSeries::Input::unchangedIn(const Curve& now) const
{
    return std::min(now.points.sharedPrefix(points), now.points.upperBound(now.axis.sameUpTo(axis)));
}

/// How many of the curve's leading points keep their result.
std::size_t RelativeSeries::settledIn(const Curve& curve, const Curve& baseline) const
{
    const std::size_t ofBaseline = m_baseline.unchangedIn(baseline);
    if (ofBaseline == 0)
        return 0;
    const double reach = baseline.axis.x(baseline.points.step(ofBaseline - 1));
    std::size_t settled = std::min(m_curve.unchangedIn(curve), curve.axis.upperBound(curve.points, reach));
    // The bound is subject to rounding.
    while (settled > 0 && curve.axis.x(curve.points.step(settled - 1)) > reach)
        --settled;
    return settled;
}

Series RelativeSeries::update(const Curve& curve, const Curve& baseline, bool isRatio)
{
    const Series& points = curve.points;
    const Series& base = baseline.points;
    const auto baseX = [&](std::size_t index) { return baseline.axis.x(base.step(index)); };
    const std::size_t settled = isRatio == m_isRatio ? settledIn(curve, baseline) : 0;
    // Clear these until the end, so that a failure on the way leaves nothing that counts as settled.
    m_curve = m_baseline = {};
    std::size_t after = 0;
    if (settled == 0) {
        m_result = {};
    } else {
        if (const Step last = points.step(settled - 1); last < std::numeric_limits<Step>::max())
            m_result.dropFrom(last + 1);
        after = baseline.axis.lowerBound(base, curve.axis.x(points.step(settled - 1)));
        if (after > 0)
            --after;
    }
    const Gaps gaps = gapsOfBaseline(curve, baseline);
    for (std::size_t i = settled; i < points.size() && after < base.size(); ++i) {
        const double x = curve.axis.x(points.step(i));
        while (after < base.size() && baseX(after) < x)
            ++after;
        const auto holdsPoint = [step = points.step(i)](StepRange gap) {
            return gap.first <= step && step <= gap.last;
        };
        if (after == base.size() || (after == 0 && baseX(0) > x) || std::ranges::any_of(gaps, holdsPoint))
            continue;
        const double reference = baseX(after) == x
                                     ? base.value(after)
                                     : std::lerp(base.value(after - 1), base.value(after),
                                                 (x - baseX(after - 1)) / (baseX(after) - baseX(after - 1)));
        m_result.add({points.step(i), isRatio ? points.value(i) / reference : points.value(i) - reference});
    }
    m_curve = {points, curve.axis};
    m_baseline = {base, baseline.axis};
    m_isRatio = isRatio;
    return m_result.snapshot().points;
}

} // namespace stepwatch
