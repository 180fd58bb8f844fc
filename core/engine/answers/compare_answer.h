#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/engine/run_list.h"

namespace stepwatch {

/// The listed runs or their groups side by side: the last and the best value of some metrics, their value at a
/// position, and the config keys that differ.
struct CompareAnswer {
    struct Value {
        enum class Kind {
            Plain,
            Varies,     ///< The members of a group differ in the key.
            Incomplete, ///< Members that diverged or are short are left out of it, as its text says.
        };

        std::string text = {};
        std::optional<double> number = {}; ///< What it sorts by.
        Kind kind = Kind::Plain;
    };

    struct Column {
        std::string title;
        std::string id = title; ///< Distinct, and the same when other columns come and go.
    };

    struct Row {
        std::string key;                       ///< The id of the run, or the label of the group.
        std::vector<const ListedRun*> members; ///< Valid until the list changes.
        std::vector<Value> values;             ///< One for each column.
    };

    bool isGrouped = false;
    /// The name, the state or the number of runs, the step, and a run's progress; then each metric's three; then the
    /// keys.
    std::vector<Column> columns = {};
    std::vector<Row> rows = {};

    /// The view's table metrics; by default the training loss among `names`, or else their result.
    static std::vector<std::string> metricsOf(const ViewSettings& view, std::span<const std::string> names);

    /// `keys` are the config keys to show. `cursor` is a position on the view's x axis.
    static CompareAnswer of(const RunList& list, const ViewSettings& view, std::span<const std::string> metrics,
                            std::span<const std::string> keys, std::optional<double> cursor);

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
