#pragma once

#include "stepwatch/base/types.h"

#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// Parses all of `text` as a double, whatever the locale. Accepts a `+`, and `nan`, `inf` and `Infinity` in any case.
std::optional<double> parseDouble(std::string_view text);

std::optional<std::int64_t> parseInteger(std::string_view text);

/// `value` as a step, if it is whole and fits.
std::optional<Step> wholeStep(double value);

/// Rounds `value` to the nearest step, saturating at the limits of Step.
Step clampedStep(double value);

/// `digits` times ten to the `exponent`, rounded once: 1.07 and 3 give exactly 1070.
std::optional<double> parseScaled(std::string_view digits, int exponent);

/// The power of ten that K, M, B, T, P or E stands for; 0 for any other character.
int suffixExponent(char suffix);

/// A number as a person types it: `2500`, `2,500`, `2_500`, `2.5k`, `1e6`, `3B`.
std::optional<double> parseTypedNumber(std::string_view text);
std::optional<Step> parseTypedStep(std::string_view text);

/// Formats a number with three significant digits and a suffix: `0.0003`, `12.3K`, `1.5T`.
std::string humanNumber(double value);

/// Formats a number for tables and read-outs: `2.3456`, `3e-4`, `1.234B`, `NaN`.
std::string shortNumber(double value, int digits = 5);

/// Formats an integer with thousands separators: `12,401`.
std::string groupedNumber(std::int64_t value);

/// The shortest text that reads back exactly, spelled as Python's `json.dumps` does: `1.0`, `1e-05`, `NaN`.
void appendPythonNumber(std::string& out, double value);

/// Like appendPythonNumber, into a buffer of `numberBytes`: the length of `-1.2345678901234567e-308`. Returns the end.
char* writePythonNumber(char* at, double value);
constexpr std::size_t numberBytes = 24;

void appendInteger(std::string& out, std::int64_t value);

/// Whether two numbers are equal, counting NaN as equal to itself.
constexpr bool sameValue(double a, double b)
{
    return a == b || (a != a && b != b);
}

} // namespace stepwatch
