#pragma once

#include "stepwatch/series/point_log.h"

#include <optional>

namespace stepwatch {

/// An immutable sequence of points with strictly rising steps. Safe to share between threads.
///
/// It is a list of stretches of point logs, so slicing and joining copy no points: a resume, a second file or a
/// lesser source only adds a stretch.
class Series {
public:
    Series() = default;
    Series(std::shared_ptr<const PointLog> log, std::size_t from, std::size_t to);

    std::size_t size() const { return m_stretches.empty() ? 0 : m_stretches.back().end; }

    bool empty() const { return m_stretches.empty(); }

    Step step(std::size_t index) const
    {
        const Stretch& stretch = stretchOf(index);
        return stretch.log->step(stretch.inLog(index)) + stretch.shift;
    }

    double value(std::size_t index) const
    {
        const Stretch& stretch = stretchOf(index);
        return stretch.log->value(stretch.inLog(index));
    }

    double time(std::size_t index) const
    {
        const Stretch& stretch = stretchOf(index);
        return stretch.log->time(stretch.inLog(index));
    }

    Point at(std::size_t index) const { return {step(index), value(index), time(index)}; }

    Point front() const { return at(0); }

    Point back() const { return at(size() - 1); }

    /// The values from `index` on that are contiguous in memory; at least one.
    std::span<const double> valuesFrom(std::size_t index) const;

    /// Replaces `columns` with the points in [from, to).
    void copyTo(PointColumns& columns, std::size_t from, std::size_t to) const;

    /// `lowerBound` counts the points whose step is below `step`, and `upperBound` those at or below it.
    std::size_t lowerBound(Step step) const;
    std::size_t upperBound(Step step) const;

    /// Summarises the points in [from, to), in time logarithmic in their number.
    Summary summarise(std::size_t from, std::size_t to) const;

    Summary summarise() const { return summarise(0, size()); }

    /// Like `summarise`, but several times cheaper on long ranges, because it may count in up to `slack` points on
    /// either side. It does so only if they are finite, and if that at most doubles the distance from min to max.
    Summary summariseLoosely(std::size_t from, std::size_t to, std::size_t slack) const;

    Series slice(std::size_t from, std::size_t to) const;
    /// Returns a copy with `steps` added to every step. The caller must ensure that no step overflows.
    Series shifted(Step steps) const;

    /// Keeps the first `count` points.
    void truncate(std::size_t count);
    /// Appends `later`, which must start after this series ends.
    void extend(const Series& later);

    /// The indices [from, to) of the points that a series takes from one log.
    struct LogRange {
        std::uint64_t log = 0; ///< See PointLog::id.
        std::size_t from = 0;
        std::size_t to = 0;
    };

    /// Where the points lie, in order.
    std::vector<LogRange> logRanges() const;

    /// How many leading points are known to be the same as in `earlier`, so that work on them need not be repeated.
    std::size_t sharedPrefix(const Series& earlier) const;

private:
    struct Stretch {
        std::shared_ptr<const PointLog> log;
        std::size_t logStart = 0;
        std::size_t start = 0; ///< `start` and `end` are indices in the series.
        std::size_t end = 0;
        Step shift = 0; ///< Is added to the log's steps.

        std::size_t inLog(std::size_t index) const { return index - start + logStart; }

        /// Returns an index in the series, not in the log.
        std::size_t lowerBound(Step step) const;
    };

    std::size_t stretchIndex(std::size_t index) const;

    const Stretch& stretchOf(std::size_t index) const
    {
        return m_stretches[m_stretches.size() == 1 ? 0 : stretchIndex(index)];
    }

    void addStretch(std::shared_ptr<const PointLog> log, std::size_t logStart, std::size_t count, Step shift);

    std::vector<Stretch> m_stretches;
};

/// A metric's points, and the branches that resumes left behind.
struct History {
    Series points;
    std::vector<Series> abandoned;

    /// Moves the points from `index` on into an abandoned branch.
    void abandonFrom(std::size_t index);
};

/// Finds the branch among `candidates` (abandoned branches of other metrics) that was logged together with `branch`:
/// the nearest in time of those that overlap it in steps. Returns its index, or nullopt if none overlaps.
std::optional<std::size_t> branchLoggedWith(const Series& branch, std::span<const Series> candidates);

} // namespace stepwatch
