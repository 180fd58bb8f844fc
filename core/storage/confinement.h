#pragma once

#include "stepwatch/storage/location.h"

namespace stepwatch {

/// Limits this process to the files below some roots, for a server whose client may see nothing else.
///
/// Every reader gets its storage from `Location::named`, which from now on refuses any other address without
/// connecting, and gives storages that refuse a path whose links or `..` lead outside. A local root's own links are
/// resolved now. Call it once, before any thread is started.
void confineTo(std::span<const std::string> roots);

bool isConfined();

/// Fails unless `place` is below one of the roots, or the process is not confined. It makes no connection.
Result<void> checkConfinement(const Location& place);

/// `place`, in a storage that keeps to the roots. Fails for an address that is below none. For `Location::named`.
Result<Location> confined(Location place);

} // namespace stepwatch
