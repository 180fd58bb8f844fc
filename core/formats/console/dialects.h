#pragma once

#include "stepwatch/formats/console/console_line.h"

#include <span>

namespace stepwatch {

/// Says how to read one kind of line that the general grammar would miss or misread.
///
/// A pattern is an RE2 expression over the line's shape, with or without its logger's prefix. It starts at the first
/// byte. In it, `<n>` is any number, `<bar>` a bar's picture, and these capture what they say:
///
///     <step> <total> <epoch> <epochs>   one number each
///     <name>                            any text, as little as possible
///     <value>                           the rest of the line, which starts with a value
///     <rest>                            the rest of the line, for the general grammar
struct DialectRule {
    enum class Action {
        Line,       ///< A line like any other, whose counters are those captured.
        Heading,    ///< Gives the step of the lines below.
        Value,      ///< A value at the step of the last Heading.
        Result,     ///< A value that is placed as any line without a counter is.
        Group,      ///< The name leads those of the values below that are indented further.
        Collect,    ///< A value that waits for Close. The step is among the values, or else the Heading's.
        Close,      ///< Collects its own value, if it has one, and stores all that were collected.
        Final,      ///< Final values.
        Closing,    ///< Final values that show that the training has finished.
        Label,      ///< The name is that of the training that follows.
        Setting,    ///< The name is a line of the config, in YAML.
        Columns,    ///< The header of a table whose rows have no counter.
        Cells,      ///< A row of that table.
        FinalCells, ///< A row of that table that has final values.
        Skip,
    };

    Action action = Action::Line;
    std::string_view hint; ///< Text that every matching line has. It spares other lines the cost of the pattern.
    std::string_view pattern;
    std::string_view in = {}; ///< The block in which the rule applies. If empty, it applies anywhere and ends a block.
    std::string_view opens = {}; ///< The block that the following lines are in; "none" ends one.
    std::string_view name = {};  ///< The name of the step or the label, or what precedes the name of a Group.
    LineStyle style = LineStyle::Plain;
    Split label = Split::Unknown;
    Step firstEpoch = 1;
};

/// What is particular to one tool's output.
struct LogDialect {
    /// A log and what it must give, written as `loss 1:3.5 2:2.5; lr 1:0.5`. A test checks every sample.
    struct Sample {
        std::string_view log;
        std::string_view points;
        std::string_view finalValues = {}; ///< As `loss=2.5 acc=0.5`.
    };

    std::string_view tool;
    std::vector<DialectRule> rules;
    std::vector<Sample> samples;
    /// The names that may be the step of collected values, the best first.
    std::vector<std::string_view> stepNames = {};
    /// A block that other lines may interrupt. Any other ends at the first line that none of its rules matches.
    std::string_view lastingBlock = {};
};

/// Rules are tried in this order, those of the open block first.
std::span<const LogDialect> allDialects();

} // namespace stepwatch
