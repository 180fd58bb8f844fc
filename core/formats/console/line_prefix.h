#pragma once

#include "stepwatch/formats/console/console_line.h"

namespace stepwatch {

/// Strips a logger's prefix from `text`: a time, a level, the logger's name and its source line, in any order. Stores
/// in `line` the time, the rank, a tag, and the split if the logger is named after one.
std::string_view withoutLoggerPrefix(std::string_view text, ConsoleLine& line);

} // namespace stepwatch
