#pragma once

#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// If the entry is a store of runs that Stepwatch knows and does not read, returns what it is and what to do; otherwise
/// an empty text. It goes by the name alone. A file that is not `chosen` must be named like a record of training.
std::string_view adviceOnUnreadStore(const FolderEntry& entry, bool chosen);

} // namespace stepwatch
