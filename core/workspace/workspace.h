#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/workspace/note_records.h"
#include "stepwatch/workspace/run_choices.h"
#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// What is open around the charts. Tabs go by names that do not change with the language.
struct OpenPanels {
    std::string drawerTab = {}; ///< Empty while the drawer is shut.
    std::string sideTab = {};
    std::vector<std::string> selection = {}; ///< The ids of runs.

    bool operator==(const OpenPanels&) const = default;
};

/// All that is needed to see the same view again. In memory its paths are absolute, and in a file relative to it.
/// An address is the same in both.
struct Workspace {
    std::vector<std::string> roots;
    std::map<std::string, RunChoice> runs; ///< By id.
    ViewSettings view;
    std::vector<std::string> patterns = {}; ///< See LinePatterns.
    NoteRecords notes = {};
    OpenPanels panels = {};
    std::map<std::string, RunFingerprint> fingerprints = {}; ///< For the ids in `runs`, `view` and `panels`.

    /// Takes the ticks and colours of the ids that it has none for, with their fingerprints.
    void addChoicesOf(const Workspace& other);

    bool operator==(const Workspace&) const = default;
};

/// Follows the cause when a workspace cannot be read.
constexpr std::string_view leftAsItIs = ". It is left as it is; repair or remove it, or save under another name.";

/// By its name, `*.stepwatch.json`, or else by how a JSON file starts.
bool isWorkspaceFile(const std::string& path);

/// The hosts and buckets that opening these would connect to, each once. See Origin::url.
std::vector<std::string> originsOf(std::span<const std::string> roots);

/// An error names the file, the place and the cause.
Result<Workspace> loadWorkspace(const std::string& path);

/// Refuses to replace a workspace that it cannot read, which may be damaged or from a later release.
Result<void> saveWorkspace(const Workspace& workspace, const std::string& path);

/// The same for a file that others may be saving too: `update` is given what it holds, or an empty workspace, and
/// again if it has changed meanwhile. Returns what it holds now.
Result<Workspace> updateWorkspace(const std::string& path, const std::function<Workspace(const Workspace&)>& update);

/// Saves it with the notes that the file holds already, which `newest` brings up to date where it has them too.
Result<void> saveWithTheirNotes(const Workspace& workspace, const NoteRecords& newest, const std::string& path);

} // namespace stepwatch
