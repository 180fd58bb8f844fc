#pragma once

#include "stepwatch/analysis/scale.h"

#include <string>
#include <vector>

namespace stepwatch {

enum class TickUnit { Value, Step, Duration, ClockTime };

struct Tick {
    double share = 0;
    std::string label;
};

/// Round values with short, distinct labels, for an axis with room for about `count`. Steps are whole.
std::vector<Tick> ticksFor(const Scale& scale, TickUnit unit, int count);

/// One position, as precisely as a read-out needs.
std::string positionText(double value, TickUnit unit);

} // namespace stepwatch
