#include "stepwatch/series/point_log.h"

#include <atomic>

namespace stepwatch {

PointLog::PointLog()
{
    static std::atomic<std::uint64_t> lastId = 0;
    m_id = ++lastId;
}

void PointLog::Chunk::storeStep(Step step)
{
    const std::size_t index = values.size();
    if (index == 0) {
        firstStep = static_cast<std::uint64_t>(step);
    } else if (index == 1) {
        stride = static_cast<std::uint64_t>(step) - firstStep;
    } else {
        for (std::size_t i = steps.size(); i < index; ++i)
            steps.push_back(static_cast<Step>(firstStep + stride * i));
        steps.push_back(step);
    }
}

Summary PointLog::Chunk::summarise(std::size_t from, std::size_t to) const
{
    const std::span all(values);
    const std::size_t firstBlock = (from + fanOut - 1) / fanOut;
    const std::size_t endBlock = std::min(to / fanOut, blocks.size());
    if (firstBlock + 3 >= endBlock)
        return Summary::of(all.subspan(from, to - from));
    Summary summary = Summary::of(all.subspan(from, firstBlock * fanOut - from));
    for (std::size_t block = firstBlock; block < endBlock; ++block)
        summary.add(blocks[block]);
    summary.add(Summary::of(all.subspan(endBlock * fanOut, to - endBlock * fanOut)));
    return summary;
}

void PointLog::closeChunk()
{
    Summary whole;
    m_open.blocks.reserve(fanOut);
    for (std::size_t from = 0; from < chunkSize; from += fanOut)
        whole.add(m_open.blocks.emplace_back(Summary::of(std::span(m_open.values).subspan(from, fanOut))));
    if (m_full.size() == 0)
        m_even = {0, m_open.firstStep, m_open.stride};
    if (m_even.count == m_full.size() * chunkSize && m_open.steps.empty() && m_open.stride == m_even.stride &&
        m_open.firstStep == m_even.first + m_even.stride * m_even.count)
        m_even.count += chunkSize;
    const bool timed = !m_open.times.empty();
    m_full.append(std::make_shared<const Chunk>(std::exchange(m_open, {})));
    m_chunkSummaries.append(whole);
    m_open.values.reserve(chunkSize);
    m_open.times.reserve(timed ? chunkSize : 0);

    if (m_full.size() % fanOut == 0) {
        Summary group;
        for (std::size_t chunk = m_full.size() - fanOut; chunk < m_full.size(); ++chunk)
            group.add(m_chunkSummaries[chunk]);
        m_groupSummaries.append(group);
    }
}

void PointLog::replaceLast(const Point& point)
{
    // A chunk is closed only by the append after it, so the last point is always in the open one.
    m_open.values.back() = point.value;
    if (!std::isnan(point.time))
        m_open.storeTime(m_open.values.size() - 1, point.time);
}

Summary PointLog::summarise(std::size_t from, std::size_t to) const
{
    const std::size_t closedEnd = std::min(to, m_full.size() * chunkSize);
    Summary summary;
    while (from < to) {
        if (from % groupSize == 0 && from + groupSize <= closedEnd) {
            summary.add(m_groupSummaries[from / groupSize]);
            from += groupSize;
        } else if (from % chunkSize == 0 && from + chunkSize <= closedEnd) {
            summary.add(m_chunkSummaries[from / chunkSize]);
            from += chunkSize;
        } else {
            const std::size_t start = from % chunkSize;
            const std::size_t count = std::min(to - from, chunkSize - start);
            summary.add(chunkOf(from).summarise(start, start + count));
            from += count;
        }
    }
    return summary;
}

std::size_t PointLog::lowerBound(Step wanted, std::size_t from, std::size_t to) const
{
    if (from == to || step(from) >= wanted)
        return from;
    if (const std::size_t evenEnd = std::min(to, m_even.count); from < evenEnd && wanted <= step(evenEnd - 1))
        return from + 1 + (static_cast<std::uint64_t>(wanted) - static_cast<std::uint64_t>(step(from)) - 1) / m_even.stride;
    if (step(to - 1) < wanted)
        return to;
    // Now step(low) < wanted <= step(high). Interpolation lands at once on evenly spaced steps; after two misses,
    // bisection bounds the cost on uneven ones.
    std::size_t low = from;
    std::size_t high = to - 1;
    const auto distance = [](Step a, Step b) {
        return static_cast<double>(static_cast<std::uint64_t>(b) - static_cast<std::uint64_t>(a));
    };
    for (int round = 0; high - low > 1; ++round) {
        std::size_t probe = low + (high - low) / 2;
        if (round < 4) {
            const double share = distance(step(low), wanted) / distance(step(low), step(high));
            probe =
                std::clamp(low + static_cast<std::size_t>(share * static_cast<double>(high - low)), low + 1, high - 1);
        }
        (step(probe) < wanted ? low : high) = probe;
    }
    return high;
}

} // namespace stepwatch
