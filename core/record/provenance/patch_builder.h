#pragma once

#include "stepwatch/record/provenance/finding.h"

#include <string_view>

namespace stepwatch {

/// Puts together a patch of bounded size, with no secret in it, that `git apply` takes.
///
/// A secret that the commit holds too cannot be redacted in place, since the line would no longer match. Hunks
/// therefore end short of such a line. If the line is removed, or directly follows a change, the patch renames the old
/// file, which needs none of its text, and adds the new one whole.
class PatchBuilder {
public:
    /// Takes the output of `git diff-index -p --no-renames`, with each whole file as context.
    void addDiff(std::string_view diff);

    /// Adds the file at `path` in `folder` as a new one, unless it is a link, binary or too large.
    void addNewFile(const std::string& folder, std::string_view path);

    /// Whether any change was seen, even one that was left out.
    bool hasChanges() const { return m_hasChanges; }

    /// Gives `finding` the patch, and the sentences on what it lacks.
    void fill(Finding& finding) const;

private:
    void addChangedFile(std::string_view path, std::string_view section);
    void append(std::string_view path, std::string_view text, bool isRedacted);
    void note(const std::string& sentence, std::string_view path);

    std::string m_patch;
    std::map<std::string, std::vector<std::string>> m_notes; ///< The files that each sentence is about.
    std::size_t m_newFiles = 0;
    bool m_hasChanges = false;
};

} // namespace stepwatch
