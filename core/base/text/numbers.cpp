#include "stepwatch/base/text/numbers.h"

#include "stepwatch/base/text/text.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace stepwatch {
namespace {

constexpr std::string_view magnitudeSuffixes = "KMBTPE";
constexpr double twoToThe63 = 9223372036854775808.0;

std::string_view withoutPlus(std::string_view text)
{
    return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// For a number that no double can hold: whether it is too small for one, as opposed to too large.
bool isBelowOne(std::string_view text)
{
    const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
    const auto point = static_cast<std::int64_t>(std::min(text.find('.'), mark));
    const auto firstDigit = static_cast<std::int64_t>(text.find_first_of("123456789"));
    const auto exponent = mark == text.size() ? 0 : parseInteger(text.substr(mark + 1));
    return exponent ? *exponent < firstDigit - point : text[mark + 1] == '-';
}

double roundedToDigits(double value, int digits)
{
    return parseDouble(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

/// Removes the commas of `12,345.6`. Any others stay, since `0,001` and `1,5` may be fractions.
void eraseThousandsSeparators(std::string& number)
{
    const std::size_t start = number.starts_with('-') || number.starts_with('+') ? 1 : 0;
    const std::size_t end = std::min(number.find_first_not_of("0123456789,", start), number.size());
    std::string digits = number.substr(start, end - start);
    if (std::erase(digits, ',') > 0 &&
        groupedNumber(parseInteger(digits).value_or(0)) == number.substr(start, end - start))
        number.replace(start, end - start, digits);
}

/// Divides `value` by thousands, and returns the suffix that makes up for it.
std::string takeMagnitude(double& value)
{
    std::size_t magnitude = 0;
    for (; std::abs(value) >= 1000 && magnitude < magnitudeSuffixes.size(); ++magnitude)
        value /= 1000;
    return magnitude == 0 ? std::string() : std::string(1, magnitudeSuffixes[magnitude - 1]);
}

} // namespace

std::optional<double> parseDouble(std::string_view text)
{
    text = withoutPlus(text);
    double value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (stop != end || error == std::errc::invalid_argument)
        return std::nullopt;
    if (error == std::errc::result_out_of_range)
        return std::copysign(isBelowOne(text) ? 0.0 : infinity, text.starts_with('-') ? -1.0 : 1.0);
    return value;
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    text = withoutPlus(text);
    std::int64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (stop != end || error != std::errc{})
        return std::nullopt;
    return value;
}

std::optional<Step> wholeStep(double value)
{
    if (std::abs(value) < twoToThe63 && value == std::trunc(value))
        return static_cast<Step>(value);
    return std::nullopt;
}

Step clampedStep(double value)
{
    if (std::abs(value) < twoToThe63)
        return std::llround(value);
    return value > 0 ? std::numeric_limits<Step>::max() : std::numeric_limits<Step>::min();
}

std::optional<double> parseScaled(std::string_view digits, int exponent)
{
    if (exponent == 0)
        return parseDouble(digits);
    return parseDouble(fmt::format("{}e{}", digits, exponent));
}

int suffixExponent(char suffix)
{
    const std::size_t index = magnitudeSuffixes.find(suffix);
    return index == std::string_view::npos ? 0 : 3 * static_cast<int>(index + 1);
}

std::optional<double> parseTypedNumber(std::string_view text)
{
    std::string digits(trimmed(text));
    std::erase(digits, '_');
    eraseThousandsSeparators(digits);
    if (digits.empty())
        return std::nullopt;
    const char last = digits.back();
    const int exponent = suffixExponent(last == 'k' ? 'K' : last == 'm' ? 'M' : last == 'b' ? 'B' : last);
    if (exponent != 0)
        digits.pop_back();
    return parseScaled(digits, exponent);
}

std::optional<Step> parseTypedStep(std::string_view text)
{
    if (const auto exact = parseInteger(trimmed(text)))
        return exact;
    const auto number = parseTypedNumber(text);
    return number ? wholeStep(*number) : std::nullopt;
}

std::string humanNumber(double value)
{
    if (std::isnan(value))
        return "nan";
    if (std::abs(value) < 1 || std::isinf(value))
        return fmt::format("{:.3g}", value);
    value = roundedToDigits(value, 3);
    const std::string suffix = takeMagnitude(value);
    std::string text = fmt::format("{:f}", value);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.'))
        text.pop_back();
    return text + suffix;
}

std::string shortNumber(double value, int digits)
{
    if (!std::isfinite(value))
        return std::isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf";
    if (value == 0)
        return "0";
    value = roundedToDigits(value, digits);
    const double size = std::abs(value);
    if (size < 1e-3 || size >= 1e15) {
        const std::string text = fmt::format("{:.{}e}", value, digits - 1);
        const std::size_t mark = std::min(text.find('e'), text.size() - 1);
        const double mantissa = parseDouble(text.substr(0, mark)).value_or(0);
        return fmt::format("{:.{}g}e{}", mantissa, digits, parseInteger(text.substr(mark + 1)).value_or(0));
    }
    const std::string suffix = size >= 1e4 ? takeMagnitude(value) : std::string();
    return fmt::format("{:.{}g}{}", value, std::max(digits, 4), suffix);
}

std::string groupedNumber(std::int64_t value)
{
    std::string text = std::to_string(value);
    const std::size_t sign = value < 0 ? 1 : 0;
    for (std::size_t at = text.size(); at > sign + 3;) {
        at -= 3;
        text.insert(at, 1, ',');
    }
    return text;
}

char* writePythonNumber(char* at, double value)
{
    if (!std::isfinite(value))
        return fmt::format_to(at, "{}", std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    // fmt changes to an exponent at the same sizes as Python does.
    at = fmt::format_to(at, FMT_COMPILE("{}"), value);
    return std::abs(value) < 1e16 && value == std::trunc(value) ? std::copy_n(".0", 2, at) : at;
}

void appendPythonNumber(std::string& out, double value)
{
    std::array<char, numberBytes> buffer{};
    out.append(buffer.data(), static_cast<std::size_t>(writePythonNumber(buffer.data(), value) - buffer.data()));
}

void appendInteger(std::string& out, std::int64_t value)
{
    const fmt::format_int digits(value);
    out.append(digits.data(), digits.size());
}

} // namespace stepwatch
