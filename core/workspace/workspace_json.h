#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

constexpr std::string_view workspaceFormat = "stepwatch.workspace";

/// Turns a root or a run's id from its form in memory into its form in a file, or the reverse.
using PathConversion = std::function<std::string(const std::string&)>;

Json workspaceJson(const Workspace& inMemory, const PathConversion& relative);
/// Reads every released version. An error gives the key and the cause.
Result<Workspace> workspaceIn(const Json& file, const PathConversion& absolute);

} // namespace stepwatch
