#pragma once

#include "stepwatch/formats/console/line_template.h"

namespace stepwatch {

/// The general grammar, which knows no tool: finds counters, labels, and names with values in a part of a shape,
/// whatever the punctuation, and adds them to `form`. Takes time proportional to the length of `text`.
void readCountersAndValues(std::string_view text, const SlotFinder& slots, LineTemplate& form);

} // namespace stepwatch
