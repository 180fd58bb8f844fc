#pragma once

#include "stepwatch/series/series.h"

namespace stepwatch {

/// How a curve is smoothed. Both methods look only backwards, so runs with the same start have the same smoothed start.
struct Smoothing {
    enum class Kind {
        Automatic,   ///< Like Mean, with a window chosen to suit each chart.
        Mean,        ///< The mean of the finite values in a trailing window of steps.
        Exponential, ///< TensorBoard's moving average, which is per point and debiased at the start.
    };

    Kind kind = Kind::Automatic;
    Step window = 1;
    double weight = 0; ///< The weight for Exponential, in [0, 1).

    static Smoothing mean(Step window) { return {Kind::Mean, window}; }

    static Smoothing exponential(double weight) { return {Kind::Exponential, 1, weight}; }

    bool isOff() const { return kind != Kind::Automatic && window <= 1 && weight == 0; }

    /// Describes the setting: "30 steps", "weight 0.9", "off" or "automatic".
    std::string amount() const;

    bool operator==(const Smoothing&) const = default;
};

/// The first index of the smoothing window that ends with the point at `index`.
///
/// The window's mean comes from the pyramid, so nothing is stored and changing the window is free. A window never holds
/// more than an eighth of the points so far, so that the steep start of a loss, or a sparse evaluation, stays close to
/// its points.
std::size_t smoothingStart(const Series& series, std::size_t index, Step window);

/// Computes the exponential moving average while walking forwards along a series. It stores no smoothed values.
class ExponentialAverage {
public:
    /// Starts at the point `index`, warmed up with as many earlier points as still carry weight.
    ExponentialAverage(const Series& series, double weight, std::size_t index);

    /// Advances over the points up to `end`, and returns the average there. A jump of more than 32 points is
    /// approximated by at most 8 parts, each replaced by its mean.
    double advanceTo(std::size_t end);

private:
    void takeEach(std::size_t end);

    const Series& m_series;
    double m_weight;
    std::size_t m_next;
    double m_sum = 0;
    double m_count = 0;
};

} // namespace stepwatch
