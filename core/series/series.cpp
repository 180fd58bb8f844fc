#include "stepwatch/series/series.h"

namespace stepwatch {

Series::Series(std::shared_ptr<const PointLog> log, std::size_t from, std::size_t to)
{
    addStretch(std::move(log), from, to - from, 0);
}

void Series::addStretch(std::shared_ptr<const PointLog> log, std::size_t logStart, std::size_t count, Step shift)
{
    if (count > 0)
        m_stretches.push_back({std::move(log), logStart, size(), size() + count, shift});
}

std::size_t Series::stretchIndex(std::size_t index) const
{
    return static_cast<std::size_t>(std::ranges::upper_bound(m_stretches, index, {}, &Stretch::end) -
                                    m_stretches.begin());
}

std::span<const double> Series::valuesFrom(std::size_t index) const
{
    const Stretch& stretch = stretchOf(index);
    const std::span<const double> values = stretch.log->valuesFrom(stretch.inLog(index));
    return values.first(std::min(values.size(), stretch.end - index));
}

void Series::copyTo(PointColumns& columns, std::size_t from, std::size_t to) const
{
    columns.clear();
    while (from < to) {
        const Stretch& stretch = stretchOf(from);
        const std::size_t end = std::min(to, stretch.end);
        stretch.log->copyTo(columns, stretch.inLog(from), stretch.inLog(end));
        for (Step& step : std::span(columns.steps).last(stretch.shift == 0 ? 0 : end - from))
            step += stretch.shift;
        from = end;
    }
}

std::size_t Series::Stretch::lowerBound(Step step) const
{
    Step logged = 0;
    if (__builtin_sub_overflow(step, shift, &logged))
        return step < 0 ? start : end;
    return log->lowerBound(logged, logStart, inLog(end)) - logStart + start;
}

std::size_t Series::lowerBound(Step step) const
{
    if (m_stretches.size() == 1)
        return m_stretches.front().lowerBound(step);
    const auto stretch = std::ranges::partition_point(
        m_stretches, [&](const Stretch& s) { return s.log->step(s.inLog(s.end - 1)) + s.shift < step; });
    return stretch == m_stretches.end() ? size() : stretch->lowerBound(step);
}

std::size_t Series::upperBound(Step step) const
{
    return step == std::numeric_limits<Step>::max() ? size() : lowerBound(step + 1);
}

Summary Series::summarise(std::size_t from, std::size_t to) const
{
    Summary summary;
    while (from < to) {
        const Stretch& stretch = stretchOf(from);
        const std::size_t end = std::min(to, stretch.end);
        summary.add(stretch.log->summarise(stretch.inLog(from), stretch.inLog(end)));
        from = end;
    }
    return summary;
}

Summary Series::summariseLoosely(std::size_t from, std::size_t to, std::size_t slack) const
{
    const std::size_t grain = PointLog::grainWithin(slack);
    const Stretch& stretch = stretchOf(from);
    if (grain == 1 || to - from < 3 * grain)
        return to <= stretch.end ? stretch.log->summarise(stretch.inLog(from), stretch.inLog(to)) : summarise(from, to);
    const std::size_t first = stretch.inLog(from) & ~(grain - 1);
    const std::size_t last = stretch.inLog(to - 1) & ~(grain - 1);
    if (first < stretch.logStart || last + grain > stretch.inLog(stretch.end))
        return summarise(from, to);
    Summary inner;
    Summary outer;
    // Reading a short row of summaries straight through beats climbing the pyramid.
    if (const auto row = stretch.log->summaries(first, last + grain, grain); !row.empty() && row.size() <= 24) {
        for (const Summary& summary : row.subspan(1, row.size() - 2))
            inner.add(summary);
        outer.add(row.front());
        outer.add(row.back());
    } else {
        inner = stretch.log->summarise(first + grain, last);
        outer.add(stretch.log->summarise(first, first + grain));
        outer.add(stretch.log->summarise(last, last + grain));
    }
    outer.add(inner);
    if (outer.finite != last + grain - first || !(outer.max - outer.min <= 2 * (inner.max - inner.min)) ||
        std::isinf(inner.max - inner.min))
        return summarise(from, to);
    return {outer.min, outer.max, outer.mean() * static_cast<double>(to - from), to - from};
}

Series Series::slice(std::size_t from, std::size_t to) const
{
    Series part;
    while (from < to) {
        const Stretch& stretch = stretchOf(from);
        const std::size_t end = std::min(to, stretch.end);
        part.addStretch(stretch.log, stretch.inLog(from), end - from, stretch.shift);
        from = end;
    }
    return part;
}

Series Series::shifted(Step steps) const
{
    Series moved = *this;
    for (Stretch& stretch : moved.m_stretches)
        stretch.shift += steps;
    return moved;
}

void Series::truncate(std::size_t count)
{
    while (!m_stretches.empty() && m_stretches.back().start >= count)
        m_stretches.pop_back();
    if (!m_stretches.empty())
        m_stretches.back().end = std::min(m_stretches.back().end, count);
}

void Series::extend(const Series& later)
{
    for (const Stretch& stretch : later.m_stretches)
        addStretch(stretch.log, stretch.logStart, stretch.end - stretch.start, stretch.shift);
}

std::vector<Series::LogRange> Series::logRanges() const
{
    std::vector<LogRange> ranges;
    ranges.reserve(m_stretches.size());
    for (const Stretch& stretch : m_stretches)
        ranges.push_back({stretch.log->id(), stretch.logStart, stretch.inLog(stretch.end)});
    return ranges;
}

std::size_t Series::sharedPrefix(const Series& earlier) const
{
    std::size_t shared = 0;
    for (std::size_t i = 0; i < std::min(m_stretches.size(), earlier.m_stretches.size()); ++i) {
        const Stretch& now = m_stretches[i];
        const Stretch& before = earlier.m_stretches[i];
        if (now.log->id() != before.log->id() || now.logStart != before.logStart || now.shift != before.shift)
            break;
        shared = std::min(now.end, before.end);
        // The last point of a log is the only one that a repeated step can overwrite.
        if (!sameValue(value(shared - 1), earlier.value(shared - 1)))
            return shared - 1;
        if (now.end != before.end)
            break;
    }
    return shared;
}

void History::abandonFrom(std::size_t index)
{
    if (index >= points.size())
        return;
    abandoned.push_back(points.slice(index, points.size()));
    points.truncate(index);
}

std::optional<std::size_t> branchLoggedWith(const Series& branch, std::span<const Series> candidates)
{
    std::optional<std::size_t> nearest;
    double leastDistance = infinity;
    for (std::size_t i = 0; i < candidates.size() && !branch.empty(); ++i) {
        const Series& other = candidates[i];
        if (other.empty() || other.step(0) > branch.back().step || branch.step(0) > other.back().step)
            continue;
        const Step shared = std::max(branch.step(0), other.step(0));
        double distance = std::abs(branch.time(branch.lowerBound(shared)) - other.time(other.lowerBound(shared)));
        // Without times, choose the branch whose first and last steps are closest.
        if (std::isnan(distance))
            distance = std::abs(static_cast<double>(branch.step(0)) - static_cast<double>(other.step(0))) +
                       std::abs(static_cast<double>(branch.back().step) - static_cast<double>(other.back().step));
        if (distance < leastDistance) {
            leastDistance = distance;
            nearest = i;
        }
    }
    return nearest;
}

} // namespace stepwatch
