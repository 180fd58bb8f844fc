#pragma once

#include "stepwatch/base/types.h"
#include "stepwatch/series/stored_list.h"
#include "stepwatch/series/summary.h"

#include <array>
#include <bit>
#include <vector>

namespace stepwatch {

class StateArchive;

struct Point {
    Step step = 0;
    double value = 0;
    double time = notANumber; ///< Unix seconds, or NaN where the source has none.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(step, value, time);
    }
};

/// A batch of points, stored column by column.
struct PointColumns {
    std::vector<Step> steps;
    std::vector<double> values;
    std::vector<double> times; ///< Empty if no point has one.

    std::size_t size() const { return steps.size(); }

    void clear()
    {
        steps.clear();
        values.clear();
        times.clear();
    }
};

/// Every point that one metric of one file ever had, in order of arrival, under a min/max pyramid.
///
/// Points live in chunks of 256 that never change once full, on the heap until they are moved to a ColumnFile.
/// The pyramid summarises 16 points, and four times as many at each level up to 16,384.
class PointLog {
public:
    PointLog();
    PointLog(PointLog&&) = default;
    PointLog& operator=(PointLog&&) = default;

    /// Returns an immutable copy that any thread may read. It shares the full chunks, and duplicates only the open one.
    std::shared_ptr<const PointLog> snapshot() const;

    /// An id that only this log and its snapshots share.
    std::uint64_t id() const { return m_id; }

    std::size_t size() const { return m_openFrom + m_open.values.size(); }

    /// How many of its points are on the heap.
    std::size_t held() const { return m_open.values.size() + heldInFullChunks(); }

    std::size_t heldInFullChunks() const { return m_closed ? m_closed->held.size() * chunkSize : 0; }

    Step step(std::size_t index) const
    {
        return index < m_even.count ? static_cast<Step>(m_even.first + m_even.stride * index)
                                    : chunkOf(index).step(index % chunkSize);
    }

    double value(std::size_t index) const { return chunkOf(index).values[index % chunkSize]; }

    double time(std::size_t index) const
    {
        const double* const times = chunkOf(index).times;
        return times == nullptr ? notANumber : times[index % chunkSize];
    }

    /// The values from `index` to the end of its chunk.
    std::span<const double> valuesFrom(std::size_t index) const
    {
        return {chunkOf(index).values + index % chunkSize, std::min(chunkSize - index % chunkSize, size() - index)};
    }

    /// Adds the points in [from, to) to the end of `columns`.
    void copyTo(PointColumns& columns, std::size_t from, std::size_t to) const;

    /// Summarises the points in [from, to).
    Summary summarise(std::size_t from, std::size_t to) const;

    /// The largest number of points, not above `points`, that one summary of the pyramid covers.
    static std::size_t grainWithin(std::size_t points)
    {
        return points < blockSize ? 1 : std::size_t{1} << ((std::bit_width(std::min(points, widestGrain)) - 1) / 2 * 2);
    }

    /// The pyramid's summaries of [from, to), whose ends are multiples of `grain`. Empty unless they are contiguous in
    /// memory.
    std::span<const Summary> summaries(std::size_t from, std::size_t to, std::size_t grain) const
    {
        if (grain <= blockSize || to > closedPoints())
            return {};
        const int bits = std::countr_zero(grain);
        const auto row =
            m_closed->levels[(bits - std::countr_zero(blockSize)) / 2 - 1].from(m_closed->base(), from >> bits);
        return row.first(row.size() < (to - from) >> bits ? 0 : (to - from) >> bits);
    }

    /// The first index in [from, to) whose step is at least `wanted`, or `to`. Steps must rise in that range.
    std::size_t lowerBound(Step wanted, std::size_t from, std::size_t to) const;

    [[gnu::always_inline]] void append(const Point& point)
    {
        if (m_open.values.size() == m_room)
            makeRoom();
        m_open.append(point);
    }

    /// Appends many points, whose steps must rise. `times` may be empty.
    void append(std::span<const Step> steps, std::span<const double> values, std::span<const double> times);

    void replaceLast(const Point& point);

    /// Moves the logs' full chunks from the heap to `file`, or with `all` every point. A log must always use the same
    /// file. If writing fails, the logs are unchanged and it returns false.
    static bool moveTo(ColumnFile& file, std::span<PointLog* const> logs, bool all);

    /// Saves or restores the log. Every point must have been moved to a ColumnFile first.
    void transfer(StateArchive& archive);

private:
    static constexpr std::size_t fanOut = 4;
    static constexpr std::size_t blockSize = 16;
    static constexpr std::size_t chunkSize = 256;
    static constexpr std::size_t widestGrain = 16'384;

    /// Describes the leading chunks whose steps are evenly spaced, so that a step there is found without reading a
    /// chunk.
    struct EvenStart {
        std::size_t count = 0;
        std::uint64_t first = 0;
        std::uint64_t stride = 0;
    };

    /// A view of a chunk, whether it is on the heap or in a file.
    struct ChunkView {
        const double* values = nullptr;
        const double* times = nullptr;   ///< Null if no point has one.
        const Step* steps = nullptr;     ///< Null while the steps are evenly spaced, as they mostly are.
        const Summary* blocks = nullptr; ///< The summaries of the chunk's blocks, if it is full.
        std::uint64_t firstStep = 0;     ///< Unsigned, so that the arithmetic may wrap.
        std::uint64_t stride = 0;

        Step step(std::size_t index) const
        {
            return steps == nullptr ? static_cast<Step>(firstStep + stride * index) : steps[index];
        }
    };

    struct HeldChunk {
        std::vector<double> values;
        std::vector<double> times;
        std::vector<Step> steps;
        std::vector<Summary> blocks;
        std::uint64_t firstStep = 0;
        std::uint64_t stride = 0;

        [[gnu::always_inline]] ChunkView view() const
        {
            return {values.data(),
                    times.empty() ? nullptr : times.data(),
                    steps.empty() ? nullptr : steps.data(),
                    blocks.data(),
                    firstStep,
                    stride};
        }

        [[gnu::always_inline]] void append(const Point& point)
        {
            const std::size_t index = values.size();
            if (index < 2 || !steps.empty() || static_cast<Step>(firstStep + stride * index) != point.step)
                storeStep(point.step);
            if (!times.empty() || !std::isnan(point.time))
                storeTime(index, point.time);
            values.push_back(point.value);
        }

        [[gnu::always_inline]] void storeTime(std::size_t index, double time)
        {
            if (times.size() != index) [[unlikely]]
                times.resize(index, notANumber);
            times.push_back(time);
        }

        void storeStep(Step step);
    };

    /// A chunk's offsets in the ColumnFile; 0 for a column that it lacks. The block summaries follow the values.
    struct StoredChunk {
        std::uint64_t values = 0;
        std::uint64_t times = 0;
        std::uint64_t steps = 0;
        std::uint64_t firstStep = 0;
        std::uint64_t stride = 0;

        [[gnu::always_inline]] ChunkView view(const char* base) const
        {
            return {reinterpret_cast<const double*>(base + values),
                    times == 0 ? nullptr : reinterpret_cast<const double*>(base + times),
                    steps == 0 ? nullptr : reinterpret_cast<const Step*>(base + steps),
                    reinterpret_cast<const Summary*>(base + values + chunkSize * sizeof(double)),
                    firstStep,
                    stride};
        }
    };

    /// All chunks but the open one. Those in the file come before those on the heap.
    struct Closed {
        ColumnFile::Mapping mapping;
        StoredList<StoredChunk> stored;
        SharedList<std::shared_ptr<const HeldChunk>> held;
        std::array<StoredList<Summary>, 5> levels; ///< The pyramid's levels above the blocks, which are in the chunks.
        StoredChunk last; ///< Replaces the open chunk after all points were moved to the file, until the next change.

        const char* base() const { return mapping.get(); }
    };

    class Mover;

    PointLog(const PointLog&) = default;

    std::size_t closedPoints() const { return m_room == 0 ? (m_openFrom - 1) / chunkSize * chunkSize : m_openFrom; }

    [[gnu::always_inline]] ChunkView chunkOf(std::size_t index) const
    {
        if (index >= m_openFrom)
            return m_open.view();
        const Closed& closed = *m_closed;
        const std::size_t chunk = index / chunkSize;
        if (chunk < closed.stored.size())
            return closed.stored.at(closed.base(), chunk).view(closed.base());
        return m_room == 0 ? closed.last.view(closed.base()) : closed.held[chunk - closed.stored.size()]->view();
    }

    Closed& editClosed();
    void makeRoom();
    void reopenLastChunk();
    void closeChunk();
    void prefetchAfter(std::size_t from, std::size_t count) const;

    std::uint64_t m_id;
    std::shared_ptr<Closed> m_closed; ///< Null while no chunk has been closed.
    mutable bool m_isClosedShared = false;
    std::size_t m_openFrom = 0;
    std::size_t m_room = chunkSize; ///< The open chunk's capacity; 0 while the last chunk is in the file.
    EvenStart m_even;
    HeldChunk m_open;
};

} // namespace stepwatch
