#pragma once

#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/record/metrics.h"

#include <optional>
#include <string_view>

/// Helpers of the savers that are no part of their interface.
namespace stepwatch {

/// Nothing unless the variable holds a whole number from 0 up. Scripts set -1 to say that there are no ranks.
std::optional<int> countInEnvironment(const char* name);

/// For the savers: from the variables of torchrun, Slurm and MPI; 0 if none is set.
int rankFromEnvironment();

/// Fails, naming `option`, unless `name` stays inside the folder that it is relative to.
Result<void> checkFileName(std::string_view option, std::string_view name);

/// `subfolder` is one of the hidden folder's, named from the save folder. It may not be a link.
Result<OpenFolder> makeHiddenSubfolder(const std::string& saveFolder, std::string_view subfolder);

/// For the savers: replaces `name` in `folder`, through no link of another user.
Result<void> replaceFileIn(const std::string& folder, const std::string& name, std::string_view bytes);

/// Adds `"name": value`, after a comma unless the object has just opened.
void appendMetric(std::string& out, std::string_view name, Number value);

void warn(const WarningHandler& handler, const std::string& message);

/// Warns when writing starts to fail and when it works again, and stays quiet in between.
void reportWriting(const WarningHandler& handler, const Result<void>& outcome, bool& failing);

} // namespace stepwatch
