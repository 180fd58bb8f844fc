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
    std::vector<std::size_t> inputs = {}; ///< Indices of earlier instructions. At least one is not a constant.
    double number = 0;                    ///< The constant, or the operation's parameter.
    MetricPtr metric = {};                ///< The metric that a Read instruction reads.
};

/// An expression for one run, with its names looked up and its single numbers worked out. The last column is the
/// result.
using Program = std::vector<Instruction>;

/// The instructions that the instruction `result` depends on, as a program that ends with it.
Program programFor(const Program& whole, std::size_t result);

/// The gaps of the metrics that one column is made from.
Gaps gapsOf(const Program& program, std::size_t column);

/// Runs a program incrementally as its metrics grow, so that an update costs only as much as the new points. Any other
/// change, such as a resume or a different constant, restarts it. Not thread-safe, but any thread may hold its results.
class ProgramRunner {
public:
    Series update(Program program);

    /// Moves the result so far from the heap to `file`, unless it is likely to be recomputed soon.
    void moveTo(ColumnFile& file);

private:
    struct Column {
        const PointColumns* places = nullptr; ///< The column's steps and times; null for a constant.
        PointColumns own;
        std::size_t consumed = 0; ///< How many points of its metric have been read.
        std::optional<RunningValue> running;
        Gaps gaps;                    ///< The gaps in the input of `running`.
        std::optional<Step> lastStep; ///< The last step that `running` has added to its state.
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
    std::optional<Step> m_provisional; ///< The provisional step; all earlier steps are final.
    SeriesBuilder m_result;
    std::size_t m_updatesInARow = 0; ///< Consecutive updates without a restart.
    std::size_t m_updatesBeforeMoving = 1;
    bool m_hasMoved = false;
};

} // namespace stepwatch
