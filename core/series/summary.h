#pragma once

#include "stepwatch/base/text/numbers.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace stepwatch {

/// The minimum, maximum, sum and count of some values. NaN and infinities are left out of every field.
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

    /// The mean; NaN if there are no finite values. It is exact for a constant, and never outside [min, max].
    double mean() const { return finite == 0 ? notANumber : std::clamp(sum / static_cast<double>(finite), min, max); }

    [[gnu::always_inline]] static Summary of(std::span<const double> values)
    {
        // SIMD on pairs of doubles, which every x86-64 and Arm processor has, but which a compiler may not use by
        // itself.
        using Pair = double __attribute__((vector_size(16)));
        Pair low{infinity, infinity};
        Pair high = -low;
        Pair sum{};
        for (std::size_t i = 0; i + 1 < values.size(); i += 2) {
            const Pair pair{values[i], values[i + 1]};
            low = low < pair ? low : pair;
            high = high > pair ? high : pair;
            sum += pair;
        }
        // Nearly all values are finite, and the sum tells afterwards whether one was not.
        Summary all{std::min(low[0], low[1]), std::max(high[0], high[1]), sum[0] + sum[1], values.size()};
        for (const double value : values.last(values.size() % 2)) {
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
