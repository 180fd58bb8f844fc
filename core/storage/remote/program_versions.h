#pragma once

#include "stepwatch/storage/remote/transport.h"

namespace stepwatch {

/// For a command that ended before SFTP began: asks its program for its version, and if that is too old to have worked,
/// says which is needed. `wasRefused` means that the login may have needed a person's answer.
std::optional<std::string> newerVersionNeeded(const TransportCommand& command, bool wasRefused);

} // namespace stepwatch
