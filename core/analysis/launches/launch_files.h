#pragma once

#include "stepwatch/base/limits.h"
#include "stepwatch/base/result.h"
#include "stepwatch/model/provenance.h"

#include <map>

/// Reads the files that a launch names, wherever its run lies. These functions wait for files. An error names the file.
namespace stepwatch {

constexpr std::size_t launchFileBytes = 16 * limits::mebibyte;

/// The uncommitted changes, not yet redacted; empty if the launch stored none.
Result<std::string> storedPatchOf(const Provenance& launch);

/// How many lines the stored patch adds or removes.
Result<std::size_t> changedLinesOf(const Provenance& launch);

/// The version of each package, redacted, by its normalised name. The launch must have a `packagesFile`.
Result<std::map<std::string, std::string>> packagesOf(const Provenance& launch);

} // namespace stepwatch
