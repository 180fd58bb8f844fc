#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>

namespace stepwatch {

using Step = std::int64_t;

/// Keeps keys in insertion order, as Python's dictionaries do. Include <nlohmann/json.hpp> to use one.
using Json = nlohmann::ordered_json;

} // namespace stepwatch
