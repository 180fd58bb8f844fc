#pragma once

#include "stepwatch/storage/location.h"

/// Helpers for choosing a remote folder.
namespace stepwatch {

/// The addresses among `recent`, and then the hosts of the ssh config in `sshFolder`, as `HOST:`.
std::vector<std::string> placesToOffer(std::span<const std::string> recent, const std::string& sshFolder);

/// The canonical form of a typed address. A bare host name is accepted, since no local path can be meant here.
Result<std::string> addressTypedAs(std::string_view text);

/// The subfolders that are not hidden, in natural order.
Result<std::vector<std::string>> subfoldersOf(const Location& folder);

} // namespace stepwatch
