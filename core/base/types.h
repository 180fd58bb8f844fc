#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <string>

namespace stepwatch {

using Step = std::int64_t;

/// How a run ended.
enum class Outcome { Finished, Crashed, Stopped };

/// A number that a person may change while training runs.
struct Knob {
    std::string name;
    double value = 0;
    double least = 0;
    double most = 0;
};

/// Keeps keys in insertion order, as Python's dictionaries do. Include <nlohmann/json.hpp> to use one.
using Json = nlohmann::ordered_json;

} // namespace stepwatch
