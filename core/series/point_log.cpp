#include "stepwatch/series/point_log.h"

#include <atomic>

namespace stepwatch {

PointLog::PointLog()
{
    static std::atomic<std::uint64_t> lastId = 0;
    m_id = ++lastId;
}

std::shared_ptr<const PointLog> PointLog::snapshot() const
{
    m_isClosedShared = true;
    return std::make_shared<const PointLog>(PointLog(*this));
}

PointLog::Closed& PointLog::editClosed()
{
    if (!m_closed || m_isClosedShared)
        m_closed = m_closed ? std::make_shared<Closed>(*m_closed) : std::make_shared<Closed>();
    m_isClosedShared = false;
    return *m_closed;
}

void PointLog::HeldChunk::storeStep(Step step)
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

void PointLog::makeRoom()
{
    if (m_room == 0)
        reopenLastChunk();
    if (m_open.values.size() == chunkSize)
        closeChunk();
}

void PointLog::reopenLastChunk()
{
    const std::size_t from = closedPoints();
    HeldChunk open;
    for (std::size_t index = from; index < size(); ++index)
        open.append({step(index), value(index), time(index)});
    m_open = std::move(open);
    m_openFrom = from;
    m_room = chunkSize;
}

void PointLog::closeChunk()
{
    Closed& closed = editClosed();
    const auto addToPyramid = [&](Summary summary) {
        for (StoredList<Summary>& level : closed.levels) {
            level.append(summary);
            if (level.size() % fanOut != 0)
                return;
            for (std::size_t i = level.size() - fanOut; i + 1 < level.size(); ++i)
                summary.add(level.at(closed.base(), i));
        }
    };
    m_open.blocks.reserve(chunkSize / blockSize);
    Summary part;
    for (std::size_t from = 0; from < chunkSize; from += blockSize) {
        part.add(m_open.blocks.emplace_back(Summary::of(std::span(m_open.values).subspan(from, blockSize))));
        if (m_open.blocks.size() % fanOut == 0)
            addToPyramid(std::exchange(part, {}));
    }
    if (m_openFrom == 0)
        m_even = {0, m_open.firstStep, m_open.stride};
    if (m_even.count == m_openFrom && m_open.steps.empty() && m_open.stride == m_even.stride &&
        m_open.firstStep == m_even.first + m_even.stride * m_even.count)
        m_even.count += chunkSize;
    const bool timed = !m_open.times.empty();
    closed.held.append(std::make_shared<const HeldChunk>(std::exchange(m_open, {})));
    m_openFrom += chunkSize;
    m_open.values.reserve(chunkSize);
    m_open.times.reserve(timed ? chunkSize : 0);
}

void PointLog::append(std::span<const Step> steps, std::span<const double> values, std::span<const double> times)
{
    for (std::size_t from = 0; from < steps.size();) {
        const std::size_t held = m_open.values.size();
        // The first two points of a chunk set its stride.
        if (held < 2 || held == chunkSize) {
            append({steps[from], values[from], times.empty() ? notANumber : times[from]});
            ++from;
            continue;
        }
        const std::size_t count = std::min(chunkSize - held, steps.size() - from);
        std::uint64_t expected = m_open.firstStep + m_open.stride * held;
        std::uint64_t uneven = m_open.steps.size();
        for (const Step step : steps.subspan(from, count))
            uneven |= static_cast<std::uint64_t>(step) ^ std::exchange(expected, expected + m_open.stride);
        if (uneven != 0) {
            m_open.storeStep(steps[from]);
            m_open.steps.insert(m_open.steps.end(), steps.data() + from + 1, steps.data() + from + count);
        }
        if (!times.empty()) {
            m_open.times.resize(held, notANumber);
            m_open.times.insert(m_open.times.end(), times.data() + from, times.data() + from + count);
        } else if (!m_open.times.empty()) {
            m_open.times.resize(held + count, notANumber);
        }
        m_open.values.insert(m_open.values.end(), values.data() + from, values.data() + from + count);
        from += count;
    }
}

void PointLog::copyTo(PointColumns& columns, std::size_t from, std::size_t to) const
{
    while (from < to) {
        const ChunkView chunk = chunkOf(from);
        const std::size_t start = from % chunkSize;
        const std::size_t end = std::min(chunkSize, start + to - from);
        const std::size_t held = columns.size();
        columns.values.insert(columns.values.end(), chunk.values + start, chunk.values + end);
        if (chunk.steps == nullptr) {
            columns.steps.resize(held + end - start);
            std::uint64_t next = chunk.firstStep + chunk.stride * start;
            for (const std::uint64_t stride = chunk.stride; Step & step : std::span(columns.steps).subspan(held))
                step = static_cast<Step>(std::exchange(next, next + stride));
        } else {
            columns.steps.insert(columns.steps.end(), chunk.steps + start, chunk.steps + end);
        }
        if (chunk.times != nullptr) {
            columns.times.resize(held, notANumber);
            columns.times.insert(columns.times.end(), chunk.times + start, chunk.times + end);
        }
        from += end - start;
    }
    if (!columns.times.empty())
        columns.times.resize(columns.size(), notANumber);
}

void PointLog::replaceLast(const Point& point)
{
    if (m_room == 0)
        reopenLastChunk();
    // A chunk is closed only by the append after it, so the last point is always in the open one.
    m_open.values.back() = point.value;
    if (!std::isnan(point.time))
        m_open.storeTime(m_open.values.size() - 1, point.time);
}

Summary PointLog::summarise(std::size_t from, std::size_t to) const
{
    const std::size_t closed = closedPoints();
    Summary summary;
    while (from < to) {
        // The widest summary that starts here and fits.
        const std::size_t room = std::min(to, std::max(closed, from)) - from;
        const std::size_t grain = grainWithin(std::min(room, std::size_t{1} << std::countr_zero(from | widestGrain)));
        std::size_t count = grain;
        if (grain > blockSize) {
            summary.add(summaries(from, from + grain, grain).front());
        } else if (grain == blockSize) {
            summary.add(chunkOf(from).blocks[from % chunkSize / blockSize]);
        } else {
            const std::size_t stop = room < blockSize * fanOut ? chunkSize : blockSize;
            count = std::min(to - from, stop - from % stop);
            prefetchAfter(from, count);
            summary.add(Summary::of(valuesFrom(from).first(count)));
        }
        from += count;
    }
    return summary;
}

/// A chart walks along a series, and would otherwise wait for memory at the start of every chunk.
void PointLog::prefetchAfter(std::size_t from, std::size_t count) const
{
    if (from + 2 * chunkSize >= closedPoints())
        return;
    const Closed& closed = *m_closed;
    if (const std::size_t afterNext = from / chunkSize + 2; afterNext >= closed.stored.size())
        __builtin_prefetch(closed.held[afterNext - closed.stored.size()].get());
    const double* const values = chunkOf(from + chunkSize).values + from % chunkSize;
    for (std::size_t i = 0; i < count; i += 8)
        __builtin_prefetch(values + i);
}

std::size_t PointLog::lowerBound(Step wanted, std::size_t from, std::size_t to) const
{
    if (from == to || step(from) >= wanted)
        return from;
    if (const std::size_t evenEnd = std::min(to, m_even.count); from < evenEnd && wanted <= step(evenEnd - 1))
        return from + 1 +
               (static_cast<std::uint64_t>(wanted) - static_cast<std::uint64_t>(step(from)) - 1) / m_even.stride;
    if (step(to - 1) < wanted)
        return to;
    // Now step(low) < wanted <= step(high). Interpolation lands at once on evenly spaced steps; after a few tries,
    // bisection bounds the cost on uneven ones.
    constexpr int interpolations = 4;
    std::size_t low = from;
    std::size_t high = to - 1;
    const auto distance = [](Step a, Step b) {
        return static_cast<double>(static_cast<std::uint64_t>(b) - static_cast<std::uint64_t>(a));
    };
    for (int round = 0; high - low > 1; ++round) {
        std::size_t probe = low + (high - low) / 2;
        if (round < interpolations) {
            const double share = distance(step(low), wanted) / distance(step(low), step(high));
            probe =
                std::clamp(low + static_cast<std::size_t>(share * static_cast<double>(high - low)), low + 1, high - 1);
        }
        if (step(probe) < wanted)
            low = probe;
        else
            high = probe;
    }
    return high;
}

} // namespace stepwatch
