#pragma once

#include "stepwatch/query/operation.h"
#include "stepwatch/series/point_log.h"

/// The arithmetic of expressions, a column at a time.
namespace stepwatch {

using Values = std::span<const double>;

/// Applies an operation that works point by point, or across metrics. Each input is as long as `out`.
void applyToEachPoint(Operation operation, std::span<const Values> inputs, std::span<double> out);

/// NaN counts as false.
constexpr bool isTrue(double value)
{
    return value < 0 || value > 0;
}

/// An operation along the steps, such as a rolling mean, with its state from the points so far. Its results do not
/// depend on how the points were split into batches.
class RunningValue {
public:
    /// `parameter` is the length of a rolling mean or the weight of an exponential one.
    RunningValue(Operation operation, double parameter) : m_operation(operation), m_parameter(parameter) {}

    /// `diff` and `rate` have no value for some points, and so give steps of their own.
    bool dropsPoints() const { return m_operation == Operation::Diff || m_operation == Operation::Rate; }

    /// Fills `out.values`, and also its steps and times if points are dropped. `places` has the steps and times of
    /// `values`. A series' last point may still be replaced, so it is passed alone with `isProvisional`, and leaves the
    /// state unchanged.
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
    /// A rolling window is the end of the last full block of its length, plus the start of the current block. Nothing
    /// is ever subtracted, so a huge value leaves no rounding error once it has left the window.
    std::vector<double> m_block;
    std::vector<Tally> m_tails;
};

} // namespace stepwatch
