#pragma once

#include <cstdint>
#include <string>

namespace stepwatch {

/// Whether a viewer may write `bytes` more to the disk that holds this file or folder. It must leave a reserve, since a
/// trainer may need the same disk: 5% of the space, or 2 GiB if that is less, and 5% of the inodes, or 100,000.
/// True if the disk does not tell.
bool diskHasRoomFor(int descriptor, std::uint64_t bytes);
bool diskHasRoomFor(const std::string& path, std::uint64_t bytes);

} // namespace stepwatch
