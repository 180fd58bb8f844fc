#pragma once

#include "stepwatch/base/types.h"

#include <memory>

namespace CLI {
class App;
}

namespace stepwatch::cli {

/// Declares the POLICY flags. Once the arguments are parsed, the object holds the fields that they named, checked and
/// spelled as in policy.json.
std::shared_ptr<const Json> addPolicyOptions(CLI::App& command);

} // namespace stepwatch::cli
