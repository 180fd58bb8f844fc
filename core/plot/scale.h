#pragma once

#include <cmath>

namespace stepwatch {

struct Interval {
    double low = 0;
    double high = 1;

    bool operator==(const Interval&) const = default;
};

/// Maps values to a share of an axis, from 0 at its low end to 1 at its high end.
class Scale {
public:
    Scale() = default;

    /// Widens a range that is empty or too narrow to label, and keeps a logarithmic one positive.
    Scale(Interval range, bool logarithmic);

    Interval range() const { return m_range; }

    bool logarithmic() const { return m_logarithmic; }

    /// The position of `value` on the axis; minus infinity for what a logarithmic axis cannot show.
    double shareOf(double value) const { return (warp(value) - m_start) / m_length; }

    double valueAt(double share) const;

    /// The range of values between two positions, which may be below 0 or above 1.
    Interval between(double from, double to) const { return {valueAt(from), valueAt(to)}; }

    /// The range made `factor` times as wide, with the value at `anchor` staying in its place.
    Interval zoomed(double anchor, double factor) const
    {
        return between(anchor - anchor * factor, anchor + (1 - anchor) * factor);
    }

    Interval panned(double share) const { return between(share, 1 + share); }

private:
    /// Linear values are halved, so that the difference of two huge values cannot overflow.
    double warp(double value) const { return m_logarithmic ? std::log10(std::fmax(value, 0.0)) : value / 2; }

    Interval m_range;
    bool m_logarithmic = false;
    double m_start = 0;
    double m_length = 0.5;
};

} // namespace stepwatch
