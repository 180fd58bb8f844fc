#pragma once

#include "stepwatch/model/metric_history.h"
#include "stepwatch/query/kernels.h"
#include "stepwatch/series/series_builder.h"

namespace stepwatch {

/// Makes one column out of earlier ones.
struct Instruction {
    enum class Kind {
        Read,
        Constant,
        StepsOf, ///< The steps of its input, as values.
        TimesOf, ///< The times of its input, less `number`.
        Apply,
    };

    Kind kind = Kind::Constant;
    Operation operation = Operation::Add;
    std::vector<std::size_t> inputs = {}; ///< Places in the program. One at least is no constant.
    double number = 0;                    ///< The constant, or the operation's parameter.
    MetricPtr metric = {};                ///< What is read.
};

/// An expression for one run, with its names looked up and its single numbers worked out. The last column is the
/// result.
using Program = std::vector<Instruction>;

/// The instructions that one of them needs, as a program that ends with that one.
Program programFor(const Program& whole, std::size_t result);

/// The gaps of the metrics that one column is made from.
Gaps gapsOf(const Program& program, std::size_t column);

/// Runs a program as its metrics grow. A new point costs its own size. Anything else, such as a resume or another
/// constant, has it start again. Not thread-safe; what it returns may go to any thread.
class ProgramRunner {
public:
    Series update(Program program);

    /// Takes the result so far off the heap, unless it is likely to be worked out again soon.
    void moveTo(ColumnFile& file);

private:
    struct Column {
        const PointColumns* places = nullptr; ///< Has its steps and times. Null for a constant.
        PointColumns own;
        std::size_t consumed = 0; ///< Of the metric that it reads.
        std::optional<RunningValue> running;
        Gaps gaps;                    ///< Of a running value's input.
        std::optional<Step> lastStep; ///< The last that a running value has remembered.
    };

    bool goesOnWith(const Program& program) const;
    void startAgain();
    Step endOfBatch(Step start, Step last) const;
    void runUpTo(Step last, bool isProvisional);
    void execute(const Instruction& instruction, Column& column, bool isProvisional);
    std::vector<Values> join(const Instruction& instruction, Column& result);

    Program m_program;
    std::vector<Column> m_columns;
    std::vector<std::vector<double>> m_gathered;
    std::optional<Step> m_provisional; ///< Every step before this one is done with.
    SeriesBuilder m_result;
    std::size_t m_updatesInARow = 0; ///< That did not start again.
    std::size_t m_updatesBeforeMoving = 1;
    bool m_hasMoved = false;
};

} // namespace stepwatch
