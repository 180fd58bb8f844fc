#include "app/cli/record/json_numbers.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

std::optional<Number> loggedNumber(const Json& value)
{
    constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
    if (value.is_boolean())
        return Number(value.get<bool>());
    if (value.is_number_integer() && !(value.is_number_unsigned() && value.get<std::uint64_t>() > largest))
        return Number(value.get<std::int64_t>());
    if (value.is_number())
        return Number(value.get<double>());
    // Strings are the only way to write non-finite numbers in strict JSON.
    if (value.is_string() && isOneOf(value.get_ref<const std::string&>(), {"NaN", "Infinity", "-Infinity"}))
        return Number(parseDouble(value.get_ref<const std::string&>()).value_or(notANumber));
    return std::nullopt;
}

void collectNumbers(const Json& object, const std::string& prefix, Metrics& metrics, const std::string* skipped)
{
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (&key == skipped || prefix.size() + key.size() > limits::nameBytes)
            continue;
        if (value.is_object())
            collectNumbers(value, prefix + key + "/", metrics, skipped);
        else if (const auto number = loggedNumber(value))
            metrics.emplace_back(prefix + key, *number);
    }
}

} // namespace

Metrics numbersIn(const Json& object, const std::string* skipped)
{
    Metrics metrics;
    collectNumbers(object, {}, metrics, skipped);
    return metrics;
}

Result<Step> requiredCount(const Json& line, std::string_view key)
{
    if (const auto count = integerMember(line, key))
        return *count;
    return failure(excerpt(key) + ": use a whole number");
}

} // namespace stepwatch::cli
