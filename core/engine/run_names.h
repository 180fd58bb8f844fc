#pragma once

#include "stepwatch/query/evaluator.h"
#include "stepwatch/workspace/notebook.h"

namespace stepwatch {

/// What a run is called on screen. Commands print and match Run::name.
struct DisplayName {
    std::string section = {};     ///< Its project or folder. Empty if the runs make a flat list.
    std::string shortName = {};   ///< What tells it from the other runs of its section: `adam lr=0.1 dropout=0.3`.
    std::string abbreviated = {}; ///< The same for a narrow list: `adam lr=0.1 d=0.3`.

    /// For places that mix the runs of several sections.
    std::string withSection() const { return section.empty() ? shortName : section + "/" + shortName; }
};

/// Sorts the runs into sections, and names each by the part of its name that differs. If that part says nothing, as
/// `version_7` does, the config that differs takes its place. A name from `notes` stays whole.
std::vector<DisplayName> displayNames(std::span<const Subject> subjects, const Notebook& notes);

} // namespace stepwatch
