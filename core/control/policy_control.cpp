#include "stepwatch/control/policy_control.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_json.h"

#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch {
namespace {

Result<std::optional<std::string>> readOptionalText(const Storage& storage, const std::string& path, std::size_t limit)
{
    auto file = readWholeFile(storage, path, limit);
    if (!file)
        return failure(path + ": " + file.error().message);
    if (file->info.kind == FileKind::Missing)
        return std::nullopt;
    return decodeText(std::move(file->bytes));
}

/// The fields of the present policy file if they are in force or about to be, and otherwise those of the last edit that
/// was.
Json standingFields(const RecorderStatus* status, const std::optional<std::string>& text)
{
    if (!text && (status == nullptr || status->verdict.hash != unreadablePolicyHash))
        return Json::object();
    const bool superseded = status != nullptr && status->verdict.hash == policyHash(text) &&
                            status->verdict.state == PolicyState::Superseded;
    if (const auto fields = parsePolicyFields(text.value_or("")); fields && !superseded)
        return *fields;
    return status != nullptr ? policyChanges(status->launchPolicy, status->verdict.effective) : Json::object();
}

} // namespace

Result<std::optional<std::string>> readPolicyText(const Storage& storage, const std::string& folder)
{
    return readOptionalText(storage, joinPath(folder, folder_layout::policyFile), limits::policyBytes);
}

Result<std::optional<RecorderStatus>> readRecorderStatus(const Storage& storage, const std::string& folder)
{
    const std::string path = joinPath(folder, folder_layout::statusFile);
    const auto text = readOptionalText(storage, path, limits::recordBytes);
    if (!text)
        return failure(text.error());
    if (!text->has_value())
        return std::nullopt;
    auto status = RecorderStatus::parse(text->value_or(""));
    if (!status)
        return failure(path + ": " + status.error().message);
    return std::move(*status);
}

Result<std::optional<RecorderStatus>> readSettledStatus(const Storage& storage, const std::string& folder)
{
    for (int triesLeft = 20;; --triesLeft) {
        if (auto status = readRecorderStatus(storage, folder); status || triesLeft == 0)
            return status;
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
}

PolicyReport reportOnPolicy(const RecorderStatus* status, const std::optional<std::string>& policyText, bool gone)
{
    PolicyReport report;
    report.requested =
        withFields(status != nullptr ? status->launchPolicy : CapturePolicy{}, standingFields(status, policyText))
            .value_or(CapturePolicy{});
    if (status == nullptr)
        return report;
    const PolicyVerdict& verdict = status->verdict;
    const bool seen = verdict.hash == policyHash(policyText) || (verdict.hash == unreadablePolicyHash && !policyText);
    report.state = status->ended || gone ? PolicyState::Ended : seen ? verdict.state : PolicyState::Pending;
    report.reason = seen ? verdict.reason : "";
    report.appliedAtStep = verdict.appliedAtStep;
    report.effective = verdict.effective;
    if (seen)
        report.requested = verdict.effective;
    return report;
}

PolicyReport asSeenInBucket(PolicyReport report)
{
    if (report.state == PolicyState::Pending) {
        report.state = PolicyState::Uncontrolled;
        report.reason = bucketsCannotBeSteered;
    }
    return report;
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
    case PolicyState::Unknown:
        return "Unknown: the trainer has answered in a way that this Stepwatch does not know; " + report.reason + ".";
    case PolicyState::Uncontrolled:
        break;
    }
    return report.reason.empty() ? "No Stepwatch recorder writes this run, so it cannot be steered."
                                 : "It cannot be steered from here: " + report.reason + ".";
}

Result<std::string> editPolicy(const Location& folder, const std::optional<std::string>& seenText, const Json& changes)
{
    if (const auto checked = withFields({}, changes); !checked)
        return failure(checked.error());
    Storage& storage = folder.storage();
    if (storage.isBucket())
        return failure(folder.path() + ": nothing was written, because " + std::string(bucketsCannotBeSteered));
    const auto status = readSettledStatus(storage, folder.path());
    if (!status)
        return failure(status.error());
    const std::string path = joinPath(folder.path(), folder_layout::policyFile);
    const Error conflict{
        path + ": changed by someone else meanwhile, so nothing was written; look at their edit and try again"};
    const std::uint64_t version = storage.stat(path).value_or(FileInfo{}).version;
    if (readPolicyText(storage, folder.path()).value_or(std::nullopt) != seenText)
        return failure(conflict);
    const std::optional<RecorderStatus>& known = *status;
    Json fields = standingFields(known ? &*known : nullptr, seenText);
    fields.update(changes);
    std::string text = policyFileText(fields, known ? std::optional(known->launchPolicy) : std::nullopt);
    // Asking again for a superseded edit changes `made_against`, so the recorder always sees new text.
    if (text.size() > limits::policyBytes)
        return failure(path + ": the policy would be larger than 1 MiB, which is the limit");
    const Result<bool> replaced = storage.replaceIfUnchanged(path, version, text);
    if (!replaced || !*replaced)
        return failure(replaced ? conflict : replaced.error());
    return text;
}

Result<std::string> applyPolicy(const PolicyTarget& target, const CapturePolicy& policy)
{
    if (!target.folder.storage().isBucket() && !canEditPolicy(target.folder))
        return failure(target.folder.path() + ": the folder is read-only");
    return editPolicy(target.folder, target.seenText, policyChanges(target.before, policy));
}

Result<void> plantPolicy(const Location& folder, const CapturePolicy& policy)
{
    return readPolicyText(folder.storage(), folder.path())
        .and_then([&](const std::optional<std::string>& text) { return editPolicy(folder, text, policyJson(policy)); })
        .map([](const std::string&) {});
}

bool canEditPolicy(const Location& folder)
{
    const Storage& storage = folder.storage();
    const std::string hidden = joinPath(folder.path(), folder_layout::hiddenFolder);
    return storage.canWriteIn(storage.stat(hidden).value_or(FileInfo{}).kind == FileKind::Folder ? hidden
                                                                                                 : folder.path());
}

Result<void> savePolicyFile(const std::string& path, const CapturePolicy& policy)
{
    return writeFileAtomically(path, policyFileText(policyJson(policy), std::nullopt), Durability::Synced);
}

Result<CapturePolicy> loadPolicyFile(const std::string& path, CapturePolicy base)
{
    const auto text = readOptionalText(Storage::local(), path, limits::policyBytes);
    if (!text || !text->has_value())
        return text ? failure(path + ": no such file") : failure(text.error());
    return parsePolicyFields(text->value_or(""))
        .and_then([&](const Json& fields) {
            // A file that sets `metrics_to_capture` replaces the whole filter, including its exclusions.
            if (fields.contains("metrics_to_capture"))
                base.metricsToExclude.clear();
            return withFields(base, fields);
        })
        .map_error([&](const Error& error) { return Error{path + ": " + error.message}; });
}

} // namespace stepwatch
