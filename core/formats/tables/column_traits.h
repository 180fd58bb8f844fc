#pragma once

#include <span>
#include <string>
#include <string_view>

namespace stepwatch {

/// How a column could tell apart rows that share a step. If several columns do, the kind listed first wins.
enum class KeyKind {
    RunName,  ///< `run_name`, `experiment`: it names a training all by itself.
    Training, ///< `model`, `seed`, `fold`.
    Subject,  ///< What was measured: `task`, `dataset`, `layer`.
    Split,    ///< `split`, `phase`, `mode`, `stage`.
    Setting,  ///< A number such as `lr`, which may be fixed for each training or may follow a schedule.
    Unknown,
    Counter, ///< `episode`, `round` or a second step column. It may count the rows, but is never a key.
    Never,   ///< A result, a time, a host or free text.
};

/// What a column's name says about its part in the shape of a table.
struct ColumnTraits {
    static constexpr int noCounter = 1000;

    KeyKind ofText = KeyKind::Never;   ///< Its kind in the rows where it holds text.
    KeyKind ofNumber = KeyKind::Never; ///< Its kind in the rows where it holds a number.
    /// Whether it may be the step of a table that has no step or epoch column. The lowest rank wins.
    int counterRank = noCounter;
    bool mayBeTotal = false;  ///< The counter's name, such as `epochs`, is also that of a setting.
    bool namesMetric = false; ///< In a long table, it holds the name of the metric under `value`.
    bool isValue = false;

    /// Unless `mayBeUnfamiliarKey`, a number under an unfamiliar name is never a key, which is far quicker to tell.
    static ColumnTraits of(std::string_view name, bool mayBeUnfamiliarKey = false);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(ofText, ofNumber, counterRank, mayBeTotal, namesMetric, isValue);
    }
};

/// Whether the names hold both a counter such as `episode` and a loss, an error or a reward.
bool countsResults(std::span<const std::string> names);

/// Whether a key of JSON, such as `config` or `args`, holds settings.
bool isSettingsKey(std::string_view key);

/// Whether a cell such as `Total` or `mean` labels a row that sums up the others.
bool labelsSummaryRow(std::string_view cell);

/// Whether a cell such as `NA` or `-` stands for no value.
bool meansNoValue(std::string_view cell);

} // namespace stepwatch
