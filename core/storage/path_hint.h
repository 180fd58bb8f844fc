#pragma once

#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// A hint such as "; did you mean 'lr-0.1'?" for a missing path. Empty if the path exists or no neighbour is similar.
std::string hintForMissing(const Storage& storage, const std::string& absolute);

} // namespace stepwatch
