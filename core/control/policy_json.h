#pragma once

#include "stepwatch/record/capture_policy.h"

namespace stepwatch {

/// The fields under the names that policy.json and Python use; `metrics_to_exclude` only if it has a pattern.
Json policyJson(const CapturePolicy& policy);

/// Only the fields in which `after` differs.
Json policyChanges(const CapturePolicy& before, const CapturePolicy& after);

/// `base` with the given fields set. An unknown field is an error, since it is most likely a typing slip.
Result<CapturePolicy> withFields(CapturePolicy base, const Json& fields);

/// The text of a policy file.
std::string policyFileText(const Json& fields, const std::optional<CapturePolicy>& madeAgainst);

/// The fields in the text of a policy file, checked.
Result<Json> parsePolicyFields(std::string_view text);

/// The launch policy that an edit was made against, if the file says.
std::optional<CapturePolicy> policyMadeAgainst(std::string_view text);

/// What a recorder acknowledges. No file at all has the empty hash.
std::string policyHash(const std::optional<std::string>& text);

/// One line, for a person: "train/*; step file every 100 steps; chart point every step".
std::string describePolicy(const CapturePolicy& policy);

} // namespace stepwatch
