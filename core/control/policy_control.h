#pragma once

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/storage/location.h"

/// The editor's side of policy.json, shared by the window and the command.
namespace stepwatch {

/// What a recorder acknowledges when the file is too large or cannot be read.
constexpr std::string_view unreadablePolicyHash = "unreadable";

/// Nothing if the file does not exist.
Result<std::optional<std::string>> readPolicyText(const Storage& storage, const std::string& folder);
Result<std::optional<RecorderStatus>> readRecorderStatus(const Storage& storage, const std::string& folder);

/// Tries for two seconds before it fails: a mount may serve a replaced file cut to the length of the old one.
Result<std::optional<RecorderStatus>> readSettledStatus(const Storage& storage, const std::string& folder);

struct PolicyReport {
    PolicyState state = PolicyState::Uncontrolled;
    std::string reason = {};
    std::optional<Step> appliedAtStep = {};
    CapturePolicy effective = {}; ///< In force now.
    CapturePolicy requested = {}; ///< In force once the recorder has caught up; the place to start an edit from.
};

/// `status` is null for a folder that has none. `gone` says that the recorder has died without saying so.
PolicyReport reportOnPolicy(const RecorderStatus* status, const std::optional<std::string>& policyText, bool gone);

/// An edit that lies in a bucket will never be answered.
PolicyReport asSeenInBucket(PolicyReport report);

/// One or two sentences for a person.
std::string describeReport(const PolicyReport& report);

/// Sets the fields in `changes` and keeps earlier edits that still hold. Returns the text now in the file.
/// Writes nothing, and fails, if the file is no longer `seenText`: someone else has edited it.
Result<std::string> editPolicy(const Location& folder, const std::optional<std::string>& seenText, const Json& changes);

struct PolicyTarget {
    Location folder;
    std::optional<std::string> seenText;
    CapturePolicy before; ///< Only the fields in which the new policy differs are written.
};

/// Returns the text now in the policy file.
Result<std::string> applyPolicy(const PolicyTarget& target, const CapturePolicy& policy);

/// Writes all of `policy` into a folder whose run has not started.
Result<void> plantPolicy(const Location& folder, const CapturePolicy& policy);

constexpr std::string_view bucketsCannotBeSteered =
    "a recorder cannot see a policy in a bucket; steer the run in the folder that its trainer writes to";

/// Whether `editPolicy` may write there.
bool canEditPolicy(const Location& folder);

Result<void> savePolicyFile(const std::string& path, const CapturePolicy& policy);

/// `base` with the fields that the file sets.
Result<CapturePolicy> loadPolicyFile(const std::string& path, CapturePolicy base);

} // namespace stepwatch
