#pragma once

#include "stepwatch/formats/console/line_template.h"

namespace stepwatch {

/// Strips a logger's prefix from a shape: a time, a level, the logger's name and its source line, in any order. Notes
/// in `form` the time, the rank, a tag such as `[G]`, and the split if the logger is named after one.
std::string_view withoutLoggerPrefix(std::string_view shape, const SlotFinder& slots, LineTemplate& form);

/// The same, for a caller that wants only the message.
std::string_view withoutLoggerPrefix(std::string_view shape);

} // namespace stepwatch
