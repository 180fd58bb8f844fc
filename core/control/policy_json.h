#pragma once

#include "stepwatch/record/capture_policy.h"

namespace stepwatch {

/// Serialises a policy with the field names of policy.json and Python. An empty `metrics_to_exclude` is omitted.
Json policyJson(const CapturePolicy& policy);

/// The JSON fields in which `after` differs from `before`.
Json policyChanges(const CapturePolicy& before, const CapturePolicy& after);

/// `base` with the given fields set. An unknown field is an error, since it is most likely a typing slip.
Result<CapturePolicy> withFields(CapturePolicy base, const Json& fields);

/// The text of a policy file.
std::string policyFileText(const Json& fields, const std::optional<CapturePolicy>& madeAgainst);

/// Parses and validates the fields in the text of a policy file.
Result<Json> parsePolicyFields(std::string_view text);

/// The launch policy that an edit was made against, if the file says.
std::optional<CapturePolicy> policyMadeAgainst(std::string_view text);

/// The hash by which a recorder acknowledges a policy file. The hash of a missing file is empty.
std::string policyHash(const std::optional<std::string>& text);

/// Describes a policy in one line: "train/*; step file every 100 steps; chart point every step".
std::string describePolicy(const CapturePolicy& policy);

} // namespace stepwatch
