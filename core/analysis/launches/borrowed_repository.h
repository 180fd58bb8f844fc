#pragma once

#include "stepwatch/base/result.h"

#include <span>
#include <string>

namespace stepwatch {

/// Whether text is the id of a commit, whole or abbreviated, and so cannot be an option or a reference.
bool isCommitId(std::string_view text);

/// The patch from one commit to another, if the repositories that hold any of the local `folders` have both.
///
/// With no `from`, the patch adds the files of `to`. If there are `paths`, it has only those.
///
/// A run names those folders, so they are not trusted. Git obeys a repository's config, which can name programs to
/// run. It therefore runs in an empty scratch repository that borrows only their objects, with no config and a time
/// limit, and it writes nothing.
Result<std::string> patchBetweenCommits(const std::string& from, const std::string& to,
                                        std::span<const std::string> folders, std::span<const std::string> paths = {});

} // namespace stepwatch
