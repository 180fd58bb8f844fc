#pragma once

#include "stepwatch/analysis/sweep/group_ranking.h"
#include "stepwatch/engine/answers/result_table.h"
#include "stepwatch/engine/run_list.h"

namespace stepwatch {

struct TableColumn {
    enum class Kind {
        Result, ///< A metric, judged as the ranking judges its own.
        Last,
        Best,
        AtCursor,
        Config,
        Field, ///< One of `tableFields`, or `rank`, `name`, `runs` or `remarks`.
    };

    Kind kind = Kind::Field;
    std::string name = {};

    /// Nothing for an id of an unknown kind or field.
    static std::optional<TableColumn> withId(std::string_view id);
    /// What a workspace stores: `metric:`, `last:`, `best:`, `cursor:`, `config:` or `run:`, and then the name.
    std::string id() const;
    /// "val/loss, best", "optim.lr" or "Started".
    std::string title() const;
    /// "metric", "config" or "run".
    std::string_view origin() const;

    bool isMetric() const { return kind < Kind::Config; }

    bool operator==(const TableColumn&) const = default;
};

/// The facts of a run that can be chosen as columns.
constexpr std::array<std::string_view, 10> tableFields{"state",   "progress", "step", "started", "duration",
                                                       "project", "tags",     "host", "commit",  "command"};

struct TableCell {
    enum class Kind {
        Plain,
        Varies,   ///< The members of a group differ.
        Doubtful, ///< Its text says what diverged or was left out, and why.
    };

    std::string text = {};
    std::optional<double> number = {}; ///< What it sorts by.
    Kind kind = Kind::Plain;
    std::string detail = {};       ///< More about the value, such as the step at which it was judged.
    ResultTable::Cell result = {}; ///< The numbers of a metric's cell.
};

/// The text of a metric's cell holds only what follows its value, until this puts the rounded values in front.
void writeValues(std::span<TableCell> cells);

TableCell rankedRunCell(const RankedRun& ranked);
TableCell rankedGroupCell(const RankedGroup& ranked);

/// The runs of one row: a single run, or the members of a group.
using RowMembers = std::span<const ListedRun* const>;

/// The cell of a config key or of one of `tableFields`. It reads no points.
TableCell factCell(const TableColumn& column, RowMembers members);

/// Makes the cells of a column with a metric's last value, its best, or its value at the cursor.
struct MetricReader {
    const TableColumn& column;
    bool isHigherBetter;
    const PlotSettings& plot;
    std::optional<double> cursor;

    TableCell ofRun(const Run& run) const;
    /// The mean and the standard deviation. Leaves out the members that diverged or are short, and says so.
    TableCell ofGroup(RowMembers members) const;
};

} // namespace stepwatch
