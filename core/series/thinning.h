#pragma once

#include "stepwatch/series/series.h"

namespace stepwatch {

/// The least `most` that `thinnedPoints` takes.
constexpr std::size_t fewestThinnedPoints = 8;

/// At most `most` of the points, in order, each as it was logged.
///
/// It keeps the first and the last point, and of each of some equal stretches the lowest, the highest and the first
/// that is not finite. The points at the steps of `wanted` come before those, as many as fit. Its cost hardly grows
/// with the number of points.
std::vector<Point> thinnedPoints(const Series& series, std::size_t most, std::span<const Step> wanted = {});

} // namespace stepwatch
