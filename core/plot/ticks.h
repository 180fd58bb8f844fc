#pragma once

#include "stepwatch/analysis/axis_unit.h"
#include "stepwatch/plot/scale.h"

#include <string>
#include <vector>

namespace stepwatch {

struct Tick {
    double share = 0;
    std::string label;

    bool operator==(const Tick&) const = default;
};

/// Round values with short, distinct labels in one notation, for an axis with room for about `count`. Steps are whole.
std::vector<Tick> ticksFor(const Scale& scale, AxisUnit unit, int count);

/// A tick for each of `values`, all labelled in one notation.
std::vector<Tick> ticksAt(const Scale& scale, const std::vector<double>& values);

} // namespace stepwatch
