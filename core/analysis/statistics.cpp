#include "stepwatch/analysis/statistics.h"

#include "stepwatch/series/summary.h"

#include <array>
#include <numeric>

namespace stepwatch {

double meanOf(std::span<const double> values)
{
    return Summary::of(values).mean();
}

double medianOf(std::vector<double> values)
{
    if (values.empty())
        return notANumber;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.size() % 2 == 1 ? *middle : std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

double deviationOf(std::span<const double> values)
{
    const double mean = meanOf(values);
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return values.size() < 2 ? notANumber : std::sqrt(squares / static_cast<double>(values.size() - 1));
}

std::size_t indexOfExtreme(const Series& series, std::size_t from, std::size_t to, double value)
{
    while (to - from > 1) {
        const std::size_t middle = from + (to - from) / 2;
        const Summary left = series.summarise(from, middle);
        const bool isLeft = std::isnan(value) ? left.finite < middle - from : left.min == value || left.max == value;
        (isLeft ? to : from) = middle;
    }
    return from;
}

double reachOf95Percent(std::size_t degreesOfFreedom)
{
    static constexpr std::array<double, 6> few{infinity, 12.706, 4.303, 3.182, 2.776, 2.571};
    if (degreesOfFreedom < few.size())
        return few[degreesOfFreedom];
    // The Cornish-Fisher series, which is within 0.1% from this many degrees of freedom on.
    const double share = 1 / static_cast<double>(degreesOfFreedom);
    return 1.95996 + share * (2.3723 + share * (2.8225 + share * 2.5558));
}

} // namespace stepwatch
