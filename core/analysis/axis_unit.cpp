#include "stepwatch/analysis/axis_unit.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <cmath>

namespace stepwatch {

std::string positionText(double value, AxisUnit unit)
{
    switch (unit) {
    case AxisUnit::Step:
        return groupedNumber(clampedStep(value));
    case AxisUnit::Duration:
        return durationText(value);
    case AxisUnit::ClockTime:
        return localTimeText(value, "%b %d %H:%M:%S");
    case AxisUnit::Value:
        break;
    }
    return shortNumber(value);
}

Result<double> parsePosition(std::string_view text, AxisUnit unit)
{
    text = trimmed(text);
    std::optional<double> position = unit == AxisUnit::Duration ? parseDuration(text) : parseTypedNumber(text);
    if (unit == AxisUnit::ClockTime)
        position = position ? asUnixSeconds(*position) : parseIsoTime(text);
    if (std::isfinite(position.value_or(notANumber)))
        return *position;
    return failure("'" + excerpt(text) + "' is " +
                   (unit == AxisUnit::Duration         ? "not a length of time, such as 90s, 30m or 1h30m"
                    : unit == AxisUnit::ClockTime      ? "not a date and time, such as 2026-01-05T10:00"
                    : !position && parseDuration(text) ? "a length of time, but the axis is not the elapsed time"
                                                       : "not a number"));
}

} // namespace stepwatch
