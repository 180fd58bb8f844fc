#pragma once

#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// "; did you mean 'lr-0.1'?", naming a neighbour of a missing path. Empty if the path is there or none is close.
std::string hintForMissing(const Storage& storage, const std::string& absolute);

} // namespace stepwatch
