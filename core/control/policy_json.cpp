#include "stepwatch/control/policy_json.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/control/folder_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr const char* excludeField = "metrics_to_exclude";

template <typename T>
Json orNull(const std::optional<T>& value)
{
    return value ? Json(*value) : Json();
}

std::optional<Step> stepIn(const Json& value)
{
    return integerMember(Json{{"step", value}}, "step");
}

Result<void> setPolicyField(CapturePolicy& policy, const std::string& key, const Json& value)
{
    const bool isPatterns = value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string));
    if (key == excludeField) {
        if (!value.is_null() && !isPatterns)
            return failure(R"(use a list of patterns such as ["debug/*"])");
        policy.metricsToExclude = value.is_null() ? std::vector<std::string>() : value.get<std::vector<std::string>>();
    } else if (key == "metrics_to_capture") {
        if (!value.is_null() && !isPatterns)
            return failure(R"(use a list of patterns such as ["train/*"], or null for everything)");
        policy.metricsToCapture = value.is_null() ? std::nullopt : std::optional(value.get<std::vector<std::string>>());
    } else if (key == "save_interval" || key == "history_interval") {
        if (!value.is_null() && !stepIn(value))
            return failure("use a whole number of steps, or null");
        (key == "save_interval" ? policy.saveInterval : policy.historyInterval) = stepIn(value);
    } else if (key == "fixed_steps") {
        if (!value.is_null() && !(value.is_array() && std::all_of(value.begin(), value.end(), stepIn)))
            return failure("use a list of whole steps such as [100, 500], or null");
        policy.fixedSteps.clear();
        for (const Json& item : value)
            policy.fixedSteps.push_back(stepIn(item).value_or(0));
    } else if (key == "enabled") {
        if (!value.is_boolean())
            return failure("use true or false");
        policy.enabled = value.get<bool>();
    } else {
        static const std::vector<std::string> known{"metrics_to_capture", excludeField,       "save_interval",
                                                    "fixed_steps",        "history_interval", "enabled"};
        const auto nearest = nearestName(key.substr(0, 64), known);
        return failure("no such setting" + (nearest ? "; did you mean " + *nearest + "?" : ""));
    }
    return {};
}

} // namespace

Json policyJson(const CapturePolicy& policy)
{
    Json fields{{"metrics_to_capture", orNull(policy.metricsToCapture)},
                {"save_interval", orNull(policy.saveInterval)},
                {"fixed_steps", policy.fixedSteps.empty() ? Json() : Json(policy.fixedSteps)},
                {"history_interval", orNull(policy.historyInterval)},
                {"enabled", policy.enabled}};
    if (!policy.metricsToExclude.empty())
        fields[excludeField] = policy.metricsToExclude;
    return fields;
}

Json policyChanges(const CapturePolicy& before, const CapturePolicy& after)
{
    Json changes = policyJson(after);
    const Json old = policyJson(before);
    if (old.contains(excludeField))
        changes[excludeField] = after.metricsToExclude;
    for (const auto& [key, value] : old.get_ref<const Json::object_t&>()) {
        if (changes[key] == value)
            changes.erase(key);
    }
    return changes;
}

Result<CapturePolicy> withFields(CapturePolicy base, const Json& fields)
{
    if (!fields.is_object())
        return failure("a policy must be a JSON object");
    for (const auto& [key, value] : fields.get_ref<const Json::object_t&>()) {
        if (const auto set = setPolicyField(base, key, value); !set)
            return failure(excerpt(key) + ": " + set.error().message);
    }
    return base.validate().map([&] { return base; });
}

std::string policyFileText(const Json& fields, const std::optional<CapturePolicy>& madeAgainst)
{
    Json file{{"version", 1}};
    file.update(fields);
    const bool launchExcludes = madeAgainst && !madeAgainst->metricsToExclude.empty();
    if (madeAgainst && !launchExcludes && member(file, excludeField).empty())
        file.erase(excludeField);
    if (launchExcludes || file.contains(excludeField))
        file["version"] = folder_layout::policyVersion;
    if (madeAgainst)
        file["made_against"] = policyJson(*madeAgainst);
    return jsonText(file, JsonDialect::Strict, true) + "\n";
}

Result<Json> parsePolicyFields(std::string_view text)
{
    auto file = parseJson(text);
    if (!file)
        return file;
    if (const auto supported = checkFormatVersion(*file, folder_layout::policyVersion); !supported)
        return failure(supported.error());
    if (file->is_object()) {
        file->erase("version");
        file->erase("made_against");
    }
    if (const auto checked = withFields({}, *file); !checked)
        return failure(checked.error());
    return file;
}

std::optional<CapturePolicy> policyMadeAgainst(std::string_view text)
{
    const auto policy =
        parseJson(text).and_then([](const Json& file) { return withFields({}, member(file, "made_against")); });
    return policy ? std::optional(*policy) : std::nullopt;
}

std::string policyHash(const std::optional<std::string>& text)
{
    return text ? fmt::format("{:016x}", stableHash(*text)) : "";
}

std::string describePolicy(const CapturePolicy& policy)
{
    if (!policy.enabled)
        return "recording off";
    const auto every = [](Step interval) {
        return interval == 1 ? "every step" : "every " + groupedNumber(interval) + " steps";
    };
    const auto& patterns = policy.metricsToCapture;
    std::string text = !patterns ? "all metrics" : patterns->empty() ? "no metrics" : excerpt(joined(*patterns, ", "));
    if (!policy.metricsToExclude.empty())
        text += " except " + excerpt(joined(policy.metricsToExclude, ", "));
    if (policy.saveInterval)
        text += "; step file " + every(*policy.saveInterval);
    if (!policy.fixedSteps.empty())
        text += excerpt(fmt::format("; step file at {}", fmt::join(policy.fixedSteps, ", ")));
    if (!policy.saveInterval && policy.fixedSteps.empty())
        text += "; no step files";
    return text + (policy.historyInterval ? "; chart point " + every(*policy.historyInterval) : "; no chart points");
}

} // namespace stepwatch
