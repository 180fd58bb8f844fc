#include "stepwatch/analysis/capture_control.h"

#include "stepwatch/record/policy_json.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

std::optional<std::string> policyTextOf(const Run& run)
{
    return run.policyText ? std::optional(*run.policyText) : std::nullopt;
}

PolicyReport policyReportOf(const Run& run, const std::optional<std::string>& ownText)
{
    const bool over = run.gone || (run.state != RunState::Live && run.state != RunState::Stalled);
    return reportOnPolicy(run.status.get(), ownText ? ownText : policyTextOf(run), over);
}

std::string describeReport(const PolicyReport& report)
{
    switch (report.state) {
    case PolicyState::Applied:
        return report.appliedAtStep > 0 ? "Applied from step " + groupedNumber(report.appliedAtStep.value_or(0)) + "."
                                        : "In force since the launch.";
    case PolicyState::Pending:
        return "Pending: written, and waiting for the trainer to acknowledge it.";
    case PolicyState::Rejected:
        return "Rejected, so the policy before it stays in force: " + report.reason;
    case PolicyState::Superseded:
        return "Superseded: " + report.reason + ". Apply it again to override the code.";
    case PolicyState::Ended:
        return "The run has ended. An edit would hold if it is restarted with the same settings.";
    case PolicyState::Uncontrolled:
        break;
    }
    return "No Stepwatch recorder writes this run, so it cannot be steered.";
}

Result<std::string> applyPolicy(const PolicyTarget& target, const CapturePolicy& policy)
{
    if (!canEditPolicy(target.folder))
        return failure(target.folder + ": the folder is read-only");
    return editPolicy(target.folder, target.seenText, policyChanges(target.before, policy));
}

Result<void> plantPolicy(const std::string& folder, const CapturePolicy& policy)
{
    return readPolicyText(Storage::local(), folder)
        .and_then([&](const std::optional<std::string>& text) { return editPolicy(folder, text, policyJson(policy)); })
        .map([](const std::string&) {});
}

} // namespace stepwatch
