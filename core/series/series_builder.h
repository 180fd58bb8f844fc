#pragma once

#include "stepwatch/series/series.h"

namespace stepwatch {

/// Collects one metric's points. Not thread-safe; `snapshot` gives what other threads may hold.
class SeriesBuilder {
public:
    SeriesBuilder() = default;
    SeriesBuilder(SeriesBuilder&&) = default;
    SeriesBuilder& operator=(SeriesBuilder&&) = default;

    /// Adds a point by the resume rule: a repeated step replaces its value, and a lower step abandons the points at and
    /// after it. Returns whether the step was lower.
    [[gnu::always_inline]] bool add(const Point& point)
    {
        if (m_growing && point.step > m_lastStep) [[likely]] {
            m_log.append(point);
            m_live.back().to += 1;
            m_lastStep = point.step;
            return false;
        }
        return addOutOfLine(point);
    }

    /// Adds many points, whose steps must rise, starting at or after the last step. `times` may be empty.
    void add(std::span<const Step> steps, std::span<const double> values, std::span<const double> times);

    /// Abandons the points at and after `step`. Returns whether there were any.
    bool abandonFrom(Step step);

    /// Makes `point` the last point, and abandons the others at and after its step, or with `abandonsAll` every other.
    /// If `isPresent`, the point was inserted already.
    void goBackTo(const Point& point, bool isPresent, bool abandonsAll);

    /// Adds a point to the last abandoned branch, or to a new one unless its step is past that branch's end.
    void addAbandoned(const Point& point);

    /// Drops the points at and after `step`, without keeping them as an abandoned branch.
    void dropFrom(Step step) { takeFrom(step); }

    /// Sets or removes the point at one step and leaves later ones alone, as for a replaced step file. Returns whether
    /// that displaced a value from before the last step; the displaced value is kept as abandoned.
    bool overwrite(Step step, std::optional<double> value);

    /// Sets points among the existing ones, and leaves the others alone. The steps of `points` must rise.
    void fill(std::span<const Point> points);

    /// If there are more than a few hundred points, keeps only the first and the last few dozen, and no abandoned
    /// branch. Returns how many points were dropped.
    std::size_t thin();

    /// The underlying log, for PointLog::moveTo.
    PointLog& log() { return m_log; }

    const PointLog& log() const { return m_log; }

    void transfer(StateArchive& archive);

    Step lastStep() const { return m_lastStep; }

    std::optional<Point> lastPoint() const;
    std::optional<Point> pointAt(Step step) const;
    /// The greatest step below `step` that has a point.
    std::optional<Step> stepBefore(Step step) const;

    /// Returns an immutable copy, at a cost that does not depend on the number of points.
    History snapshot() const;

private:
    struct Range {
        std::size_t from = 0;
        std::size_t to = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(from, to);
        }
    };

    using Ranges = std::vector<Range>;

    bool addOutOfLine(const Point& point);

    /// Removes and returns the live points at and after `step`.
    Ranges takeFrom(Step step);
    static void extend(Ranges& ranges, Range range);
    void settle();
    void compact();

    Point logged(std::size_t index) const { return {m_log.step(index), m_log.value(index), m_log.time(index)}; }

    PointLog m_log;
    Ranges m_live;
    std::vector<Ranges> m_abandoned;
    Step m_lastStep = 0;
    bool m_growing = false; ///< The last live point is also the last of the log.
};

Series seriesOfOnePoint(const Point& point);

} // namespace stepwatch
