#pragma once

#include <string_view>

namespace stepwatch {

enum class CounterWord {
    None,
    Epoch,
    Step,
    OpeningStep, ///< `batch` and `steps` count only where no value comes before them.
    GlobalStep,  ///< It never restarts, so it outranks any other.
};

/// What the number after `word` counts, in any case. fairseq's `valid_num_updates` counts as `num_updates` does.
CounterWord counterWord(std::string_view word);

/// Words that show a phrase to be part of a sentence: `from`, `the`, `improved`.
bool isProseWord(std::string_view word);

/// Words with which a line speaks of numbers that were logged elsewhere: `best`, `saved`, `resuming`.
bool isRemarkWord(std::string_view word);

} // namespace stepwatch
