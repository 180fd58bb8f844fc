#pragma once

#include <string>
#include <string_view>

namespace stepwatch {

/// What a column of a table, or a key of a row, stands for.
struct ColumnMeaning {
    enum class Role {
        Metric,
        Step,
        Epoch, ///< The axis if there is no step, and otherwise a metric.
        Time,
        MaybeTime, ///< The time, if its values look like dates. Detectron2's `time` is seconds per iteration.
        Run,
        TotalSteps,
        Ignored,
    };

    Role role = Role::Metric;
    int preference = 0;      ///< Among several step columns the lowest wins.
    std::string name;        ///< The name to use if the column is stored as a metric.
    bool isToolsOwn = false; ///< The step column has a name specific to one tool, and is also stored as a metric.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(role, preference, name, isToolsOwn);
    }
};

/// Classifies a column by its header, ignoring case and surrounding space.
ColumnMeaning meaningOfColumn(std::string_view header);

/// Whether the header names a step or an epoch.
bool isAxisColumn(std::string_view header);

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
std::string escapeFormula(std::string_view text);
std::string_view unescapeFormula(std::string_view text);

/// The header to write so that the column reads back as this metric. A metric named like an axis is escaped too.
std::string columnNameOf(std::string_view metric, bool forSpreadsheet);

/// Whether a name is typical of training logs rather than of data sets.
bool soundsLikeMetric(std::string_view name);

} // namespace stepwatch
