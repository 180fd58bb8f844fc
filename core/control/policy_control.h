#pragma once

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/storage/location.h"

/// The editor's side of policy.json, shared by the window and the command.
namespace stepwatch {

/// The hash that a recorder acknowledges when the policy file is too large or cannot be read.
constexpr std::string_view unreadablePolicyHash = "unreadable";

/// These two return nullopt if the file does not exist.
Result<std::optional<std::string>> readPolicyText(const Storage& storage, const std::string& folder);
Result<std::optional<RecorderStatus>> readRecorderStatus(const Storage& storage, const std::string& folder);

/// Reads the status, and retries for two seconds: a mount may serve a replaced file cut to the length of the old one.
Result<std::optional<RecorderStatus>> readSettledStatus(const Storage& storage, const std::string& folder);

struct PolicyReport {
    PolicyState state = PolicyState::Uncontrolled;
    std::string reason = {};
    std::optional<Step> appliedAtStep = {};
    CapturePolicy effective = {}; ///< The policy in force now.
    CapturePolicy requested = {}; ///< The policy in force once the recorder catches up. Edits start from it.
};

/// Works out the state of a policy edit. `status` is null if the folder has none. `gone` means that the recorder has
/// died without recording its end.
PolicyReport reportOnPolicy(const RecorderStatus* status, const std::optional<std::string>& policyText, bool gone);

/// Adjusts a report for a run in a bucket, where no recorder will ever answer an edit.
PolicyReport asSeenInBucket(PolicyReport report);

/// Describes the report to a person, in one or two sentences.
std::string describeReport(const PolicyReport& report);

/// Sets the fields in `changes` and keeps earlier edits that still hold. Returns the text now in the file.
/// Writes nothing, and fails, if the file is no longer `seenText`: someone else has edited it.
Result<std::string> editPolicy(const Location& folder, const std::optional<std::string>& seenText, const Json& changes);

struct PolicyTarget {
    Location folder;
    std::optional<std::string> seenText;
    CapturePolicy before; ///< Only the fields in which the new policy differs are written.
};

/// Writes the fields of `policy` that differ from `target.before`. Returns the text now in the policy file.
Result<std::string> applyPolicy(const PolicyTarget& target, const CapturePolicy& policy);

/// Writes all of `policy` into a folder whose run has not started.
Result<void> plantPolicy(const Location& folder, const CapturePolicy& policy);

constexpr std::string_view bucketsCannotBeSteered =
    "a recorder cannot see a policy in a bucket; steer the run in the folder that its trainer writes to";

/// Whether `editPolicy` may write in `folder`.
bool canEditPolicy(const Location& folder);

Result<void> savePolicyFile(const std::string& path, const CapturePolicy& policy);

/// Returns `base`, overridden by the fields that the policy file at `path` sets.
Result<CapturePolicy> loadPolicyFile(const std::string& path, CapturePolicy base);

} // namespace stepwatch
