#pragma once

#include "stepwatch/base/types.h"

#include <cmath>
#include <map>
#include <optional>
#include <string>

namespace stepwatch {

struct ConfigValue {
    std::string text;
    std::optional<double> number; ///< Also set for a number stored as text, as MLflow stores them.
    const Json* json = nullptr;   ///< Points into the config that was flattened.

    bool operator==(const ConfigValue& other) const
    {
        return text == other.text || (number && other.number && *number == *other.number && std::abs(*number) < 9e15);
    }
};

/// A config flattened to dotted keys. A list of scalars stays one value.
using FlatConfig = std::map<std::string, ConfigValue, std::less<>>;

FlatConfig flatten(const Json& config);

/// Finds a value by its whole key, or else by the key's end: `lr` finds `optim.lr`. Returns null if there is none.
const ConfigValue* lookUp(const FlatConfig& config, std::string_view key);

} // namespace stepwatch
