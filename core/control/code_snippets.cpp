#include "stepwatch/control/code_snippets.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// A JSON string is a Python string too.
std::string pythonArguments(const CapturePolicy& policy, bool isOurs)
{
    std::string text;
    const Json changes = policyChanges({}, policy);
    for (const auto& [key, value] : changes.get_ref<const Json::object_t&>()) {
        if (isOurs || !isOneOf(key, {"history_interval", "metrics_to_exclude"}))
            text += fmt::format("    {}={},\n", key,
                                value.is_null()      ? "None"
                                : value.is_boolean() ? "False"
                                                     : jsonText(value, JsonDialect::Strict));
    }
    return text;
}

} // namespace

std::vector<CodeSnippet> connectionSnippets(const CapturePolicy& policy, const std::string& folder)
{
    const std::string ours = pythonArguments(policy, true);
    const std::string withFolder = "    " + jsonText(folder, JsonDialect::Strict) + ",\n" + ours;
    const auto olmo = [](std::string_view module, const std::string& arguments) {
        return fmt::format("from {} import MetricSaverCallback\n\ntrainer_config.with_callback(\"metric_saver\", "
                           "MetricSaverCallback(\n{}))",
                           module, arguments);
    };
    return {
        {"Any Python trainer",
         fmt::format("import stepwatch\n\nrun = stepwatch.init(\n{})\nrun.log({{\"loss\": loss}}, step=step)",
                     withFolder)},
        {"OLMo-core, steerable", olmo("stepwatch.olmo", ours)},
        {"OLMo-core, stock callback",
         olmo("olmo_core.train.callbacks", pythonArguments(policy, false)) +
             (policy.metricsToExclude.empty() ? "" : "\n# The stock callback cannot exclude metrics.")},
        {"Lightning",
         fmt::format(
             "from stepwatch.lightning import StepwatchLogger\n\ntrainer = Trainer(logger=StepwatchLogger(\n{}))",
             withFolder)},
        {"Transformers",
         fmt::format(
             "from stepwatch.huggingface import StepwatchCallback\n\ntrainer.add_callback(StepwatchCallback(\n{}))",
             withFolder)},
        {"Composer",
         fmt::format("from stepwatch.composer import StepwatchLogger\n\nlogger = StepwatchLogger(\n{})", withFolder)},
    };
}

} // namespace stepwatch
