#pragma once

#include <string>

namespace stepwatch {

/// Identifies what affects the reading of every file, besides the file itself: this build's source code and the local
/// time zone.
const std::string& readingIdentity();

} // namespace stepwatch
