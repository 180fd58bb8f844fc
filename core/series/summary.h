#pragma once

#include "stepwatch/base/numbers.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace stepwatch {

/// What a stretch of values amounts to. NaN and infinities are left out of every field.
struct Summary {
    double min = infinity;
    double max = -infinity;
    double sum = 0;
    std::size_t finite = 0;

    void add(double value)
    {
        if (std::isfinite(value))
            add(Summary{value, value, value, 1});
    }

    void add(const Summary& other)
    {
        min = std::min(min, other.min);
        max = std::max(max, other.max);
        sum += other.sum;
        finite += other.finite;
    }

    /// NaN if there are no finite values. Exact for a constant, and never outside the values.
    double mean() const { return finite == 0 ? notANumber : std::clamp(sum / static_cast<double>(finite), min, max); }

    static Summary of(std::span<const double> values)
    {
        // Nearly all values are finite, and the sum tells afterwards whether one was not.
        Summary all{.finite = values.size()};
        for (const double value : values) {
            all.min = std::min(all.min, value);
            all.max = std::max(all.max, value);
            all.sum += value;
        }
        if (std::isfinite(all.sum))
            return all;
        Summary careful;
        for (const double value : values)
            careful.add(value);
        return careful;
    }
};

} // namespace stepwatch
