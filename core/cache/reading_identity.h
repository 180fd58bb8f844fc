#pragma once

#include <string>

namespace stepwatch {

/// All that the reading of any file goes by, beside the file: this build's sources, and the local time zone.
const std::string& readingIdentity();

} // namespace stepwatch
