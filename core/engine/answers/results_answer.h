#pragma once

#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/engine/answers/result_table.h"

namespace stepwatch {

/// Several metrics of each run or group, judged as `rank` judges them: what `stepwatch table` prints and the window
/// copies. Every run is in a row, even one that has no value.
struct ResultsAnswer {
    using Format = ResultTable::Format;

    ResultTable results = {};               ///< Its rows are in the order of the view's ranking.
    std::vector<Group> groups = {};         ///< The runs of each row, with their values of the config keys.
    std::vector<RankAnswer> rankings = {};  ///< One for each column.
    std::vector<std::string> warnings = {}; ///< On doubtful groups, close calls, and diverged and left-out runs.

    /// The view gives the rank rule, the axis, the brushes and the grouping. A direction that it chooses holds only for
    /// the metric that it ranks by, which is also the one column if `metrics` is empty. Fails only for a grouping that
    /// cannot be used.
    static Result<ResultsAnswer> of(std::span<const Subject> subjects, const ViewSettings& view,
                                    std::span<const std::string> metrics);

    /// The metrics and final values that `patterns` name or match, in the patterns' order. Fails, offering the nearest
    /// name, for a pattern that matches none.
    static Result<std::vector<std::string>> metricsMatching(std::span<const Subject> subjects,
                                                            std::span<const std::string> patterns);

    /// Puts a sentence ahead of the warnings and among the notes, unless it is empty.
    void addWarning(const std::string& sentence);

    std::string write(Format format) const { return results.write(format); }

    Json json() const;
};

class TableAnswer;

/// What Copy Table writes: the Table's rows in their order, led by the keys that tell them apart and by the columns
/// that the user added, with all its metric columns.
struct CopiedTable {
    ResultTable results;
    std::vector<std::string> warnings;

    /// `view` gives the brushes and the order of the rows.
    static Result<CopiedTable> of(const TableAnswer& table, const ViewSettings& view);
};

} // namespace stepwatch
