#pragma once

#include "stepwatch/storage/remote/transport.h"

namespace stepwatch {

/// Diagnoses a command that ended before SFTP began: if its program is too old to have worked, returns a message naming
/// the version needed. `wasRefused` means that the login may have needed the user's answer.
std::optional<std::string> newerVersionNeeded(const TransportCommand& command, bool wasRefused);

} // namespace stepwatch
