#pragma once

#include <string>

namespace stepwatch::demo {

/// At least `bytes` of a lighthouse keeper's log, put together from stock phrases. Another seed gives other entries.
std::string writeLogbook(std::size_t bytes, unsigned seed);

} // namespace stepwatch::demo
