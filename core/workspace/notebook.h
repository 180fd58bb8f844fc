#pragma once

#include "stepwatch/base/types.h"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace stepwatch {

/// Declares that a run continues another run.
struct Stitch {
    std::string earlier; ///< The id of the run that is continued.
    Step step = 0;
    bool countsAfresh = false; ///< The later run's steps start again, so `step` is added to them.

    bool operator==(const Stitch&) const = default;
};

/// A person's notes on one run. They are never written into the run.
struct RunNotes {
    std::string name = {}; ///< Replaces the run's own name, unless empty.
    std::set<std::string> tags = {};
    std::string text = {};
    std::map<Step, std::string> steps = {};
    bool archived = false; ///< Files call it `hidden`.
    std::optional<Stitch> stitch = {};
    /// If a person has joined or split the run by hand, a random name. It is one run with just those that have the
    /// same.
    std::string training = {};

    bool operator==(const RunNotes&) const = default;
};

/// Notes by run id. Runs with empty notes have no entry.
using Notebook = std::map<std::string, RunNotes>;

/// By the id of each joined run, which is that of its lead, the ids of its other parts.
using JoinedIds = std::map<std::string, std::set<std::string>>;

/// Sixteen random hexadecimal digits, for a record's key or for RunNotes::training.
std::string randomKey();

RunNotes notesOn(const Notebook& notebook, const std::string& id);
void setNotes(Notebook& notebook, const std::string& id, RunNotes notes);

/// A three-way merge of the notes on one run. If both sides edited the same note, both texts are kept; in any other
/// conflict, ours wins.
RunNotes mergedOnRun(const RunNotes& base, const RunNotes& ours, const RunNotes& theirs);

/// Joins two texts with a line break, unless one contains the other already.
std::string bothTexts(const std::string& first, const std::string& second);

/// Parses comma-separated tags.
std::set<std::string> parseTags(std::string_view text);

} // namespace stepwatch
