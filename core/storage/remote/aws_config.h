#pragma once

#include "stepwatch/base/result.h"

#include <string>

namespace stepwatch {

/// The server that `s3://` means to this user, by rclone's variable, AWS's variables or the AWS profile, in that order.
/// Empty for AWS itself. Fails if the profile may name another server and cannot be read, rather than answer AWS.
Result<std::string> configuredS3Endpoint();

} // namespace stepwatch
