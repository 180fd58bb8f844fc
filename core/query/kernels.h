#pragma once

#include "stepwatch/query/operation.h"
#include "stepwatch/series/point_log.h"

/// The arithmetic of expressions, a column at a time.
namespace stepwatch {

using Values = std::span<const double>;

/// For the operations that go point by point or across metrics. Each input is as long as `out`.
void applyToEachPoint(Operation operation, std::span<const Values> inputs, std::span<double> out);

/// NaN counts as false.
constexpr bool isTrue(double value)
{
    return value < 0 || value > 0;
}

/// An operation that goes along the steps, with what it remembers of the points so far.
/// Its results do not depend on how the points were split into columns.
class RunningValue {
public:
    /// `parameter` is the length of a rolling mean or the weight of an exponential one.
    RunningValue(Operation operation, double parameter) : m_operation(operation), m_parameter(parameter) {}

    /// `diff` and `rate` have no value for some points, and so give steps of their own.
    bool dropsPoints() const { return m_operation == Operation::Diff || m_operation == Operation::Rate; }

    /// Fills `out.values`, and its steps and times too if it drops points. `places` has the steps and times of
    /// `values`. A series' last point may yet be logged again, so it comes alone, as provisional, and is not
    /// remembered.
    void advance(const PointColumns& places, Values values, bool isProvisional, PointColumns& out);

    /// Averages and differences start afresh after a gap. Cumulative values go on.
    void passGap()
    {
        if (dropsPoints() || m_operation == Operation::Rolling || m_operation == Operation::Ema)
            *this = {m_operation, m_parameter};
    }

private:
    struct Tally {
        double sum = 0;
        double count = 0;
    };

    void roll(Values values, bool isProvisional, std::span<double> out);
    void takeDifferences(const PointColumns& places, Values values, bool isProvisional, PointColumns& out);

    Operation m_operation;
    double m_parameter;
    Tally m_tally;
    double m_running = notANumber;
    std::optional<Point> m_previous;
    /// A window is the end of the last full block of its length and the start of this one. Nothing is ever subtracted,
    /// so a huge value leaves no trace once it has left.
    std::vector<double> m_block;
    std::vector<Tally> m_tails;
};

} // namespace stepwatch
