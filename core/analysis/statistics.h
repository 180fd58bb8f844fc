#pragma once

#include "stepwatch/series/series.h"

#include <span>
#include <vector>

namespace stepwatch {

/// These are NaN where there are too few values.
double meanOf(std::span<const double> values);
double medianOf(std::vector<double> values);
/// The sample standard deviation.
double deviationOf(std::span<const double> values);

/// The first point in [from, to) that has `value`, which is their least or greatest; for a NaN, the first that is not
/// finite.
std::size_t indexOfExtreme(const Series& series, std::size_t from, std::size_t to, double value);

/// How many standard errors a two-sided 95% interval reaches to each side, by Student's t.
double reachOf95Percent(std::size_t degreesOfFreedom);

} // namespace stepwatch
