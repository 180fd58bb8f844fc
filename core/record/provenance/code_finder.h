#pragma once

#include "stepwatch/record/provenance/finding.h"
#include "stepwatch/record/provenance/query_runner.h"

#include <functional>

namespace stepwatch {

/// Finds the repository of `script`, or else of `cwd`, with its commit and its uncommitted changes. Outside any
/// repository, the patch adds the script. `script` may be empty. It never writes to the repository.
///
/// Before each step that may be slow, `onProgress` gets what has been found so far.
Finding findCode(const std::string& script, const std::string& cwd, const QueryRunner& runner,
                 const std::function<void(const Finding&)>& onProgress);

} // namespace stepwatch
