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
        MaybeTime, ///< A clock if its values look like one; Detectron2's `time` is seconds per iteration.
        Run,
        TotalSteps,
        Ignored,
    };

    Role role = Role::Metric;
    int preference = 0;      ///< Among several step columns the lowest wins.
    std::string name;        ///< As a metric.
    bool isToolsOwn = false; ///< A step under one tool's own name. It is a metric as well.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(role, preference, name, isToolsOwn);
    }
};

/// Ignores case and padding.
ColumnMeaning meaningOfColumn(std::string_view header);

/// Whether the header names a step or an epoch.
bool isAxisColumn(std::string_view header);

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
std::string escapeFormula(std::string_view text);
std::string_view unescapeFormula(std::string_view text);

/// The header under which a metric reads back as itself: also escaped if it is named like an axis.
std::string columnNameOf(std::string_view metric, bool forSpreadsheet);

/// Whether a name is of the kind that training logs have and data sets do not.
bool soundsLikeMetric(std::string_view name);

} // namespace stepwatch
