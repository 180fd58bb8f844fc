#pragma once

#include "stepwatch/base/result.h"

#include <string>
#include <string_view>

namespace stepwatch {

enum class AxisUnit { Value, Step, Duration, ClockTime };

/// Formats a position on an axis, as precisely as a read-out needs.
std::string positionText(double value, AxisUnit unit);

/// A finite position as a person types it: `30m` is 30 minutes on an axis of time, and 30 million on any other.
Result<double> parsePosition(std::string_view text, AxisUnit unit);

} // namespace stepwatch
