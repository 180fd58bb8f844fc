#pragma once

#include "stepwatch/base/result.h"

#include <string>

namespace stepwatch {

/// The endpoint that `s3://` means for this user, from rclone's variable, AWS's variables or the AWS profile, in that
/// order. Empty for AWS itself. If the profile may name another server but cannot be read, it fails rather than assume
/// AWS.
Result<std::string> configuredS3Endpoint();

} // namespace stepwatch
