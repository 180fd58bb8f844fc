#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/model/metric_history.h"
#include "stepwatch/series/series_builder.h"

#include <functional>
#include <string>

namespace stepwatch {

/// Training had reached `reached` and went back to `step`.
struct Resume {
    Step step = 0;
    Step reached = 0;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(step, reached);
    }
};

/// The metrics of one file, while it is being read. Not thread-safe.
class MetricTable {
public:
    using Id = std::size_t;
    static constexpr Id refused = NameIndex::none;

    /// Returns the id for a name, after trimming it and repairing its encoding. Past a limit it returns `refused`, and
    /// points added under that id are ignored.
    [[gnu::always_inline]] Id idOf(std::string_view name)
    {
        const std::size_t spelling = m_spellings.find(name);
        return spelling == NameIndex::none ? addSpelling(name) : m_idBySpelling[spelling];
    }

    [[gnu::always_inline]] void add(Id id, const Point& point)
    {
        if (id == refused)
            return;
        Entry& entry = m_entries[id];
        const Step reached = entry.builder.lastStep();
        if (entry.builder.add(point)) [[unlikely]]
            noteLowerStep(entry, {point.step, reached});
        entry.resumesSeen = m_resumes.size();
        entry.changed = true;
        entry.indexed = m_indexed;
    }

    void add(std::string_view name, const Point& point) { add(idOf(name), point); }

    /// Adds many points, whose steps must rise from the metric's last step. `times` may be empty. Threads may add to
    /// different metrics at once.
    void add(Id id, std::span<const Step> steps, std::span<const double> values, std::span<const double> times)
    {
        m_entries[id].builder.add(steps, values, times);
        m_entries[id].changed = true;
    }

    /// Counts points without storing them. It replaces `add` for a metric that is being thinned.
    void leaveOut(Id id, std::size_t points) { m_entries[id].leftOut += points; }

    /// Abandons one metric's points at and after `step`, and counts no resume.
    void abandonFrom(Id id, Step step)
    {
        if (id != refused && m_entries[id].builder.abandonFrom(step))
            m_entries[id].changed = true;
    }

    /// For a point that its file marks as rolled back. See SeriesBuilder::addAbandoned.
    void addAbandoned(std::string_view name, const Point& point);

    /// Makes `values` the only points at `step`, even if later steps exist. See SeriesBuilder::overwrite.
    void overwrite(Step step, std::span<const std::pair<Id, double>> values);

    /// Abandons every metric's points at and after `step`.
    void abandonFrom(Step step);

    /// Sets whether the steps of later points are only positions. Each metric takes the setting of its last point.
    void setIndexed(bool indexed) { m_indexed = indexed; }

    /// The functions in this group need an id other than `refused`. See SeriesBuilder and MetricHistory.
    void fill(Id id, std::span<const Point> points);
    void clear(Id id);
    void setAxis(Id id, std::string axis);
    void setBetter(Id id, std::optional<Better> better);
    void setGaps(Id id, Gaps gaps);

    std::optional<Point> lastPoint(Id id) const { return m_entries[id].builder.lastPoint(); }

    std::optional<Point> pointAt(Id id, Step step) const { return m_entries[id].builder.pointAt(step); }

    const std::string& name(Id id) const { return m_entries[id].name; }

    /// The number of metrics. Ids run from zero to `size() - 1`.
    std::size_t size() const { return m_entries.size(); }

    bool empty() const { return m_entries.empty(); }

    bool contains(std::string_view name) const { return m_idByName.contains(name); }

    /// One entry for each time the run went back to a lower step, however many metrics showed it.
    const std::vector<Resume>& resumes() const { return m_resumes; }

    /// Why names were refused; empty if none was.
    const std::string& refusal() const { return m_refusal; }

    /// Thins the metrics that are not wanted whole; see SeriesBuilder::thin. `isWanted` is asked once for each.
    void thin(const std::function<bool(std::string_view)>& isWanted);

    /// Moves the metrics' points from the heap to `file`; see PointLog::moveTo.
    bool moveTo(ColumnFile& file, bool all);

    /// `pointCount` counts every point added. `heldInFullChunks` counts those that `moveTo` would move without `all`.
    std::size_t pointCount() const;
    std::size_t heldInFullChunks() const;

    /// Saves or restores the table. Every point must have been moved to a ColumnFile, and restoring reads no points.
    void transfer(StateArchive& archive);

    /// Returns immutable metrics, sorted by the bytes of the name. A metric that has not changed keeps its pointer.
    const std::vector<MetricPtr>& snapshot();

    /// The range of all steps as of the last snapshot, including abandoned ones.
    const StepRange& steps() const { return m_steps; }

private:
    struct Entry {
        SeriesBuilder builder;
        std::size_t resumesSeen = 0;
        bool changed = false;
        bool hasMoved = false; ///< Points have moved to disk, but the last snapshot still holds them on the heap.
        bool indexed = false;
        std::optional<bool> isWanted;
        std::size_t leftOut = 0;
        std::string name;
        std::string axis;
        std::optional<Better> better;
        Gaps gaps;
        MetricPtr published;
    };

    Id addSpelling(std::string_view spelling);
    static void publish(Entry& entry, const MetricOutline* outline);
    void noteLowerStep(const Entry& entry, Resume resume);

    NameIndex m_spellings;
    std::vector<Id> m_idBySpelling;
    TextMap<Id> m_idByName;
    std::vector<Entry> m_entries;
    std::vector<Id> m_sorted;
    std::vector<MetricPtr> m_snapshot;
    std::vector<Resume> m_resumes;
    Step m_lastOverwritten = std::numeric_limits<Step>::max();
    StepRange m_steps;
    std::string m_refusal;
    bool m_indexed = false;
};

} // namespace stepwatch
