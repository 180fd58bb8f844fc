#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <string>
#include <string_view>

namespace stepwatch {

enum class JsonDialect {
    Python, ///< Byte for byte what `json.dumps` gives: ASCII only, and bare `NaN`.
    Strict, ///< UTF-8, with non-finite numbers as the strings "NaN", "Infinity" and "-Infinity".
};

void appendJsonText(std::string& out, std::string_view text, JsonDialect dialect);
void appendJsonNumber(std::string& out, double value, JsonDialect dialect);

/// Serialises `value` on one line, or with one member per line if `indented`.
std::string jsonText(const Json& value, JsonDialect dialect, bool indented = false);

/// Formats a value for display: a string without quotes, and any other value as JSON.
std::string displayText(const Json& value);

/// Fails, naming the key, if `value` has what JSON cannot hold: binary data, or nesting past the limit.
Result<void> checkSerialisable(const Json& value);

} // namespace stepwatch
