#pragma once

#include "stepwatch/base/types.h"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace stepwatch {

/// Says that a run goes on from another.
struct Stitch {
    std::string earlier; ///< That run's id.
    Step step = 0;
    bool countsAfresh = false; ///< Its own steps start again, so `step` is added to them.

    bool operator==(const Stitch&) const = default;
};

/// What a person has said of one run. None of it is ever written into the run.
struct RunNotes {
    std::string name = {}; ///< In place of its own, unless empty.
    std::set<std::string> tags = {};
    std::string text = {};
    std::map<Step, std::string> steps = {};
    bool hidden = false;
    std::optional<Stitch> stitch = {};

    bool operator==(const RunNotes&) const = default;
};

/// By run id. It holds no empty notes.
using Notebook = std::map<std::string, RunNotes>;

RunNotes notesOn(const Notebook& notebook, const std::string& id);
void setNotes(Notebook& notebook, const std::string& id, RunNotes notes);

/// With the changes that both sides have made since `base`. Where both wrote the same note, it has both texts; in
/// any other clash, ours stands.
RunNotes mergedOnRun(const RunNotes& base, const RunNotes& ours, const RunNotes& theirs);

/// On a line each, unless one holds the other already.
std::string bothTexts(const std::string& first, const std::string& second);

/// From words with commas between them.
std::set<std::string> parseTags(std::string_view text);

} // namespace stepwatch
