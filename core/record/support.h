#pragma once

#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/record/metrics.h"

#include <optional>
#include <string_view>

/// Internal helpers of the savers.
namespace stepwatch {

/// The value of an environment variable; nullopt unless it is a whole number from 0 up. Scripts use -1 for "no ranks".
std::optional<int> countInEnvironment(const char* name);

/// The process's rank, from the variables of torchrun, Slurm and MPI; 0 if none is set.
int rankFromEnvironment();

/// Fails, naming `option`, unless `name` stays inside the folder that it is relative to.
Result<void> checkFileName(std::string_view option, std::string_view name);

/// Opens or creates a subfolder of the hidden folder, named relative to the save folder. Fails if it is a link.
Result<OpenFolder> makeHiddenSubfolder(const std::string& saveFolder, std::string_view subfolder);

/// Replaces the file `name` in `folder`, without following another user's link.
Result<void> replaceFileIn(const std::string& folder, const std::string& name, std::string_view bytes);

/// Removes the file `name` in `folder`, if it can, without following another user's link.
void removeFileIn(const std::string& folder, std::string_view name);

/// Adds `"name": value`, after a comma unless the object has just opened.
void appendMetric(std::string& out, std::string_view name, Number value);

void warn(const WarningHandler& handler, const std::string& message);

/// Warns when writing starts to fail and when it works again, and stays quiet in between.
void reportWriting(const WarningHandler& handler, const Result<void>& outcome, bool& failing);

} // namespace stepwatch
