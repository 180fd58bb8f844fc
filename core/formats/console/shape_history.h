#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/formats/steps/row.h"

namespace stepwatch {

/// A line's epoch and count, as printed. A missing epoch is -1, and a missing count 0.
using PrintedPlace = std::pair<double, Step>;

/// The words and labels of a line that may say what its values are about. A word is its own key, and a label's key
/// ends in `=`.
using LineTags = std::vector<std::pair<std::string, std::string>>;

/// Replaces `tags` with those of a line that has values, leaving out the labels that make runs, such as `splitBy`.
/// `withFirstName` adds all but the last word of the first name.
void findTags(const ConsoleLine& line, std::string_view splitBy, bool withFirstName, LineTags& tags);

/// The history of the lines that one print statement gave: those with the same words, counter and first name.
struct ShapeState {
    /// How the last line's place compares with that of the line before.
    enum class Motion { None, New, Forward, Same, Back, ToStart };

    std::string key; ///< Identifies the shape in the StepPlan.
    LineTags tags;   ///< Those of the last line.
    ShapeUse use = ShapeUse::Unsettled;
    std::size_t lines = 0;

    // Rows are numbered from 1 through the whole log.
    std::size_t firstRow = 0;
    std::size_t lastRow = 0;
    std::size_t rowBefore = 0; ///< The row of the line before the last.
    std::size_t fellAt = 0;    ///< The last row at which the place went back.

    Motion motion = Motion::None;
    PrintedPlace first;
    PrintedPlace last;
    std::optional<Counter> counter;
    Step stride = 0;
    std::size_t laps = 0; ///< How often the count has started again within this epoch.

    std::optional<Step> step; ///< Where the last line was stored.
    std::size_t steps = 0;    ///< How many lines had a step of their own.
    std::size_t repeats = 0;  ///< How many gave other values at the step of the line before.
    std::vector<std::pair<NameId, double>> values;
    std::string lastNumber; ///< As printed.

    std::size_t attempt = 0; ///< This and the next belong to Attempts.
    std::size_t run = 0;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(key, tags, use, lines, firstRow, lastRow, rowBefore, fellAt, motion, first, last, counter, stride, laps,
                step, steps, repeats, values, lastNumber, attempt, run);
    }
};

/// Groups a log's rows by shape, and decides from each shape's history what its lines are. A decision revises the
/// StepPlan, so it holds for the shape's earlier lines too.
class ShapeHistory {
public:
    using Id = std::size_t;

    ShapeHistory(Contents& contents, StepPlan& plan, const NameBook& names)
        : m_contents(contents), m_plan(plan), m_names(names)
    {}

    /// The shape of a line whose first value has the name `first`. `find` gives null for a shape that is new.
    Id idOf(const ConsoleLine& line, std::string_view first);
    const ShapeState* find(const ConsoleLine& line, std::string_view first);

    ShapeState& operator[](Id id) { return m_shapes[id]; }

    /// What tells a line from others that give `name` at the same step: `wiki` in `eval on wiki | loss 3`, and `arc` in
    /// `task=arc acc=0.5`. It is empty for nearly every name.
    std::string subjectOf(Split label, std::string_view name, const LineTags& tags) const;

    /// Call for each row before it is placed. `mayBeSetting` means that only a name suggests that the row is data.
    void noteRow(Id id, const Row& row, bool mayBeSetting);

    /// Call for each row after it was placed at `step`, unless a dialect or the user chose its step.
    void noteStep(Id id, const Row& row, const LineTags& tags, Step step);

    /// Whether more lines of the shape, at rising counts, could settle nothing.
    bool isSettled(Id id) const;

    /// Counts lines that followed the shape's last one at rising counts, and were stored without being seen here.
    void noteUnseenLines(Id id, std::size_t lines);

    void settle(ShapeState& shape, ShapeUse use);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_keys, m_shapes, m_rows, m_preamble, m_fallen, m_lastWriters);
    }

private:
    std::string_view keyOf(const ConsoleLine& line, std::string_view first);
    void move(ShapeState& shape, const Row& row) const;
    void findPreamble(Id id, const Row& row, bool mayBeSetting);
    void findInnerLoops(Id id, const Row& row, std::optional<Step> totalBefore, double epochBefore);
    void tellApart(const ShapeState& other, const Row& row, const LineTags& tags);
    void findSubjects(Id id, const Row& row, const LineTags& tags, Step step);

    Contents& m_contents;
    StepPlan& m_plan;
    const NameBook& m_names;
    NameIndex m_keys;
    std::deque<ShapeState> m_shapes;
    std::size_t m_rows = 0;
    std::optional<std::vector<Id>> m_preamble{std::in_place}; ///< Shapes that may be settings, until training begins.
    std::map<Id, std::size_t> m_fallen; ///< Shapes that have just started again, each with its row before that.
    std::vector<std::array<std::optional<Id>, 4>> m_lastWriters; ///< By name, then by split.
    std::string m_key;
};

} // namespace stepwatch
