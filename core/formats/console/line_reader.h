#pragma once

#include "stepwatch/formats/console/console_line.h"

namespace stepwatch {

/// The generic line reader: parses counters, then names and numbers with any punctuation. It adds to `line`, so the
/// parts of a progress bar can be read one after the other. Takes time proportional to the length of `text`.
void readCountersAndValues(std::string_view text, ConsoleLine& line);

} // namespace stepwatch
