#pragma once

#include <string_view>

namespace stepwatch {

enum class CounterWord {
    None,
    Epoch,
    Step,
    OpeningStep, ///< `batch` or `steps`, which is a counter only if no value precedes it on the line.
    GlobalStep,  ///< A counter that never restarts, and so takes precedence over any other.
};

/// Classifies the counter that `word` names, ignoring case. fairseq's `valid_num_updates` is treated as `num_updates`.
CounterWord counterWord(std::string_view word);

/// Whether `word` shows a phrase to be part of a sentence: `from`, `the`, `improved`.
bool isProseWord(std::string_view word);

/// Whether `word` shows that a line only mentions numbers that were logged elsewhere: `best`, `saved`, `resuming`.
bool isRemarkWord(std::string_view word);

} // namespace stepwatch
