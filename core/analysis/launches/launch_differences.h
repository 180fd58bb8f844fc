#pragma once

#include "stepwatch/model/provenance.h"
#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

struct NamedLaunch {
    std::string name;
    ProvenancePtr launch;  ///< Never null.
    std::string runFolder; ///< One more place in which to look for the repository.

    bool operator==(const NamedLaunch& other) const { return name == other.name && *launch == *other.launch; }
};

/// Every launch of the runs. It has its run's name, and also a number if the run has several.
std::vector<NamedLaunch> allLaunchesOf(std::span<const RunPtr> runs);

/// The launches to compare unless a person chooses: the last two of a single run, or else the latest of each run, under
/// the run's name.
std::vector<NamedLaunch> comparedLaunchesOf(std::span<const RunPtr> runs);

/// The indexes in `allLaunchesOf(runs)` of the two to compare first: the latest launches of the first two runs that
/// have any, the earlier one first, or else the last two of the only such run. It has fewer if there are fewer.
std::vector<std::size_t> defaultPairOf(std::span<const RunPtr> runs);

/// A line of text, with what a front end needs to colour it. It has no control characters.
struct DiffLine {
    enum class Kind { Plain, Heading, Note, Added, Removed };

    Kind kind = Kind::Plain;
    std::string text;
};

/// How launches differ in code and packages. All its text is redacted.
struct LaunchDifferences {
    std::vector<NamedLaunch> launches;
    /// The net difference from the first launch's work tree to the second's; nullopt if it cannot be worked out.
    std::optional<std::string> patch = {};
    /// In place of `patch`: the name and the uncommitted changes of each of those two that stored any.
    std::vector<std::pair<std::string, std::string>> storedPatches = {};
    std::vector<std::string> notes = {}; ///< Sentences on what could not be compared.
    /// For each package that differs, a version for each launch: empty if it lacks the package, nullopt if unknown.
    std::map<std::string, std::vector<std::optional<std::string>>> packages = {};

    /// Waits for files, and for git if the commits differ.
    static LaunchDifferences of(std::vector<NamedLaunch> launches);

    /// The commits, the notes and the patches.
    std::vector<DiffLine> codeLines() const;
    /// The same, followed by a line for each package that differs.
    std::vector<DiffLine> allLines() const;
    /// A row for each package that differs: its name, and then a cell for each launch.
    std::vector<std::vector<std::string>> packageRows() const;
};

} // namespace stepwatch
