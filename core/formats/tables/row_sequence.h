#pragma once

#include "stepwatch/formats/steps/row.h"
#include "stepwatch/formats/tables/column_traits.h"

#include <tuple>

namespace stepwatch {

/// A cell that may turn out to be a key or a counter.
struct KeyCell {
    NameId column = 0;
    KeyKind kind = KeyKind::Unknown;
    double number = 0;
    std::string text = {}; ///< Empty if the cell is a number.

    bool operator==(const KeyCell& other) const { return sameValue(number, other.number) && text == other.text; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(column, kind, number, text);
    }
};

/// What RowSequence needs to know of a row.
struct RowOutline {
    /// The epoch and the counter as they were written. Either is 0 if the row lacks it.
    using Place = std::pair<double, Step>;

    Place place;
    double value = 0; ///< The row's main result.
    Split split = Split::Unknown;
    std::vector<KeyCell> cells = {};

    const KeyCell* cellOf(NameId column) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(place, value, split, cells);
    }
};

/// Watches the rows that hold one metric. When their steps stop rising, it looks for a reason other than a resume: a
/// key, another counter, or a table that was sorted. It uses only the rows so far, so its findings do not depend on how
/// a file was cut.
class RowSequence {
public:
    struct Finding {
        enum class Kind {
            Nothing,
            Key,            ///< `column` tells apart rows that share a step.
            FinerCounter,   ///< `column` rises from row to row where the step does not.
            OuterCounter,   ///< The step restarts whenever `column` rises, as it might with an epoch.
            Sorted,         ///< The rows are not in the order in which they were logged.
            NotSorted,      ///< The rows seemed sorted, but go over their steps again.
            MostlyShared,   ///< Most rows share a step, and nothing tells them apart.
            MostlyDistinct, ///< Most rows have a step of their own. This is found once, and is final.
            Clash,          ///< The step did not rise, and nothing but a resume or a repetition explains it.
        };

        Kind kind = Kind::Nothing;
        NameId column = 0;
    };

    /// Takes the next row. `outline` describes `row`, and is left with unspecified contents.
    Finding add(RowOutline& outline, const Row& row, const NameBook& names, bool isSorted);

    /// Takes the next row of a table that has neither steps nor epochs.
    Finding addUncounted(RowOutline& outline);

    /// Whether rows whose steps rise may go unseen, apart from the last two, with no effect on later findings.
    bool isCalm() const { return m_isMostlyDistinct && m_risesSinceFall > closeFalls; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_first, m_last, m_firstAtStep, m_suspects, m_varied, m_trends, m_rowsByPlace, m_cellCounts, m_rows,
                m_rises, m_falls, m_risesSinceFall, m_shared, m_undecided, m_splitChanges, m_trainedTo,
                m_isMostlyDistinct);
    }

private:
    /// Two falls with no more than this many rises between them are not two resumes.
    static constexpr std::size_t closeFalls = 1;

    /// The ways in which a result has moved from row to row.
    struct Trend {
        double last = 0;
        bool rose = false;
        bool fell = false;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(last, rose, fell);
        }
    };

    Finding judge(const RowOutline& outline, const Row& row, bool isSorted);
    Finding judgeSharedStep(const RowOutline& outline, const Row& row);
    Finding judgeRise(const RowOutline& outline, const Row& row);
    Finding judgeFall(const RowOutline& outline, const Row& row, bool isSorted);
    Finding judgeSorted(const RowOutline& outline);
    void noteTrends(const Row& row, const NameBook& names);
    bool hasMonotonicResult() const;
    bool isSteady(const KeyCell& cell) const;
    bool keptRising(const KeyCell& cell) const;

    RowOutline m_first;
    RowOutline m_last;
    std::optional<RowOutline> m_firstAtStep; ///< Set once a second row has the last row's step.
    std::vector<NameId> m_suspects;          ///< The columns that changed with every row at that step.
    std::set<NameId> m_varied;               ///< In a table with no steps, the words and settings that have changed.
    std::map<NameId, Trend> m_trends;
    std::map<RowOutline::Place, RowOutline> m_rowsByPlace; ///< This and the next are kept only for a sorted table.
    std::map<std::tuple<NameId, std::uint64_t, std::string>, std::size_t> m_cellCounts;
    std::size_t m_rows = 0;
    std::size_t m_rises = 0;
    std::size_t m_falls = 0;
    std::size_t m_risesSinceFall = closeFalls + 1;
    std::size_t m_shared = 0;    ///< The number of rows with another value at the step of the row before.
    std::size_t m_undecided = 0; ///< The number of repeated steps that an unfamiliar column may yet explain.
    std::size_t m_splitChanges = 0;
    Step m_trainedTo = 0; ///< The last step before the split first changed.
    bool m_isMostlyDistinct = false;
};

} // namespace stepwatch
