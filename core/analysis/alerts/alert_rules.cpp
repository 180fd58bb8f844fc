#include "stepwatch/analysis/alerts/alert_rules.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/query/names.h"

#include <fmt/format.h>

namespace stepwatch {

Result<Definition> AlertRules::parse(std::string_view text)
{
    return Definition::parse(text, "write NAME=CONDITION, as in 'high=train/loss > 10'");
}

std::string AlertRules::faultOfName(const std::string& name, std::span<const Definition> definitions)
{
    if (name.empty())
        return "a rule needs a name";
    return std::ranges::count(definitions, name, &Definition::name) > 1 ? "two rules have this name" : "";
}

AlertRules::AlertRules(std::span<const Definition> definitions)
{
    for (const auto& [name, text, column] : definitions) {
        const std::string fault = m_rules.size() == limits::alertRules
                                      ? fmt::format("there are over {} rules", limits::alertRules)
                                      : faultOfName(name, definitions);
        Result<Expression> condition =
            fault.empty() ? Expression::parse(text, Dialect::Metric, column) : failure(fault);
        if (condition)
            m_rules.push_back({name, std::move(*condition)});
        else
            m_faults.emplace(name, condition.error().message);
    }
}

std::map<std::string, std::string> AlertRules::faultsAmong(std::span<const Subject> subjects) const
{
    std::map<std::string, std::string> faults = m_faults;
    for (const auto& [name, condition] : m_rules) {
        if (const Result<void> checked = checkExpression(condition, subjects); !checked)
            faults.emplace(name, checked.error().message);
    }
    return faults;
}

std::vector<Definition> suggestedAlerts(std::span<const std::string> metrics)
{
    std::vector<Definition> rules;
    if (const std::string loss = trainingLoss(metrics); !loss.empty())
        rules.push_back(
            {"loss climbs", fmt::format("rolling({0}, 100) > 1.05 * cummin(rolling({0}, 100))", spelled(loss))});
    const auto speed = std::ranges::find_if(
        metrics, [](const std::string& name) { return roleByName(name) == MetricRole::Throughput; });
    rules.push_back({"throughput falls", fmt::format("rolling({0}, 50) < 2 / 3 * cummax(rolling({0}, 50))",
                                                     speed == metrics.end() ? "rate(step)" : spelled(*speed))});
    return rules;
}

} // namespace stepwatch
