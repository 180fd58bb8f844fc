#pragma once

#include <string_view>

/// What the words of a console line say about the numbers beside them. Case is ignored.
namespace stepwatch {

enum class CounterWord {
    None,
    Epoch,
    Step,
    OpeningStep, ///< `episode` or `batch`, which is a counter only if no value precedes it on the line.
    GlobalStep,  ///< A counter that never restarts, and so takes precedence over any other.
};

/// fairseq's `valid_num_updates` is treated as `num_updates`.
CounterWord counterWord(std::string_view word);

/// Whether settings use this counter's word too, as in `batch: 32` and `epochs: 100`.
bool mayNameSetting(std::string_view word);

/// Whether `word` names one of several trainings, as `fold` and `model` do.
bool namesTraining(std::string_view word);

/// Whether `word` namesTraining and means nothing else: `fold`, `seed` or `trial`.
bool surelyNamesTraining(std::string_view word);

/// Whether `word` namesTraining only if the count starts again, and otherwise what one training is measured on: `task`.
bool mayNameSubject(std::string_view word);

/// Whether digits that touch `word` are a number and no part of a name: `Epoch3`, `fold2`, `GPU1`.
bool takesNumber(std::string_view word);

/// Whether `word` shows a phrase to be part of a sentence: `from`, `the`, `improved`.
bool isProseWord(std::string_view word);

/// Whether `word` shows that a line only mentions numbers that were logged elsewhere: `best`, `saved`, `resuming`.
bool isRemarkWord(std::string_view word);

inline std::string_view withoutSpaces(std::string_view text)
{
    while (!text.empty() && text.front() == ' ')
        text.remove_prefix(1);
    return text;
}

} // namespace stepwatch
