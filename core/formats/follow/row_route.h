#pragma once

#include "stepwatch/formats/metric_table.h"

namespace stepwatch {

/// Where the numbers of a line went, and what must hold of those in a later line like it for them to go the same way.
struct RowRoute {
    enum class Rule {
        Any,
        Step,    ///< Whole, and above the last.
        Clock,   ///< The row's time, in any unit that `asUnixSeconds` takes.
        Seconds, ///< The row's time, as it is.
        NoClock, ///< Too small for a date of any kind.
        Whole,
        SameWhole, ///< The same whole number as in this line, or like that one none.
    };

    struct Slot {
        std::string_view written; ///< Within `line`.
        Rule rule = Rule::Any;
        MetricTable::Id metric = MetricTable::refused;
    };

    /// The least that a spreadsheet's date may be.
    static constexpr double earliestDate = 36526;

    std::string_view line;
    MetricTable* metrics = nullptr;
    Step placedAt = 0;
    std::vector<Slot> slots = {}; ///< From left to right.
};

} // namespace stepwatch
