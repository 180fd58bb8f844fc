#pragma once

#include <string>

namespace stepwatch {

enum class AxisUnit { Value, Step, Duration, ClockTime };

/// Formats a position on an axis, as precisely as a read-out needs.
std::string positionText(double value, AxisUnit unit);

} // namespace stepwatch
