#pragma once

#include "stepwatch/base/result.h"

#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

struct PatchHunk {
    std::size_t linesBefore = 0; ///< How many lines of the old file precede the hunk.
    /// Each starts with a space, `+` or `-`. One that lacks a line end includes git's next line, which says so.
    std::vector<std::string_view> lines;
};

/// One file's part of a patch, with views into the patch's text.
struct FilePatch {
    std::string oldPath; ///< The same as `newPath`, unless the file is renamed or copied.
    std::string newPath;
    bool isNew = false;
    bool isDeleted = false;
    bool isCopy = false;
    bool isBinary = false;
    std::string_view oldMode = {};
    std::string_view newMode = {};
    std::string_view oldBlob = {}; ///< This and `newBlob` are abbreviated ids of the contents.
    std::string_view newBlob = {};
    std::vector<PatchHunk> hunks = {};
};

/// Parses the output of `git diff`. An error names the line.
Result<std::vector<FilePatch>> parsePatch(std::string_view text);

/// The net difference of two work trees, as a patch. The first tree is a commit with `first` applied. The second is
/// that commit with `between` and then `second` applied. The commit is not needed: the context is what the patches
/// show.
/// `commitFiles` may give some of its files whole, as a patch that adds them.
Result<std::string> netPatch(const std::vector<FilePatch>& first, const std::vector<FilePatch>& between,
                             const std::vector<FilePatch>& second, const std::vector<FilePatch>& commitFiles);

/// The files that a patch moves aside and adds anew, as the recorder does where a hunk would hold a secret.
std::vector<std::string> filesReplacedWhole(const std::vector<FilePatch>& patch);

} // namespace stepwatch
