#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Which metric names mean the same quantity, and which ones only tell how far training has got.
namespace stepwatch {

/// A name, taken apart at the word that names its split.
struct SplitName {
    std::string quantity; ///< `loss` for `val/loss`, `val_loss` and `loss/val`.
    std::string split;    ///< The word as it is written; empty if the name has none.

    static SplitName of(std::string_view name);
};

/// Is equal for names that differ only in split, case, separators or a usual abbreviation, such as `lm loss` and
/// `val/LM_loss`, or `acc` and `accuracy`.
std::string quantityKey(std::string_view name);

/// The names that measure one quantity on several splits. Each list has one training metric, then its validation
/// metrics, then its test metrics. A name is in one list at most.
std::vector<std::vector<std::string>> splitsAmong(std::span<const std::string> names);

/// Whether the name surely counts progress, as `epoch`, `trainer/global_step` and `total tokens` do.
bool isCounterName(std::string_view name);

/// False for the name of a result, a setting or a statistic of the model, which may rise but measures no progress.
bool mayMeasureProgress(std::string_view name);

} // namespace stepwatch
