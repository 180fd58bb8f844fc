#pragma once

#include "stepwatch/formats/metric_table.h"

namespace stepwatch {

/// Records where each number of a line was stored, and what the numbers of a later line with the same shape must
/// satisfy to be stored in the same way.
struct RowRoute {
    enum class Rule {
        Any,
        Step,    ///< A whole number that is greater than the last step.
        Clock,   ///< The row's time, in any unit that `asUnixSeconds` accepts.
        Seconds, ///< The row's time in seconds, used unchanged.
        NoClock, ///< A number too small to be a date of any kind.
        Whole,
        SameWhole, ///< The same whole number as in this line; or, if this line's is not whole, any that is not.
        /// A sample's time in seconds: not before the last, and at most `longestPause` after it. The route then has no
        /// `Step`, since each line's step is one more than the last.
        SampleTime,
    };

    struct Slot {
        std::string_view written; ///< The number's text, which points into `line`.
        Rule rule = Rule::Any;
        MetricTable::Id metric = MetricTable::refused;
    };

    /// The smallest number that is taken for a spreadsheet's serial date.
    static constexpr double earliestDate = 36526;

    std::string_view line;
    MetricTable* metrics = nullptr;
    Step placedAt = 0;
    std::vector<Slot> slots = {}; ///< From left to right.
    double longestPause = 0;
};

} // namespace stepwatch
