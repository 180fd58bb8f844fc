#pragma once

#include <span>
#include <vector>

namespace stepwatch {

/// These are NaN where there are too few values.
double meanOf(std::span<const double> values);
double medianOf(std::vector<double> values);
/// The sample standard deviation.
double deviationOf(std::span<const double> values);

/// How many standard errors a two-sided 95% interval reaches to each side, by Student's t.
double reachOf95Percent(std::size_t degreesOfFreedom);

} // namespace stepwatch
