#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/reading_rules.h"
#include "stepwatch/workspace/note_records.h"
#include "stepwatch/workspace/run_choices.h"
#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// Which panels are open around the charts. Tabs are identified by names that are never translated.
struct OpenPanels {
    std::string drawerTab = {}; ///< Empty while the drawer is shut.
    std::string sideTab = {};
    std::vector<std::string> selection = {}; ///< The ids of the selected runs.

    bool operator==(const OpenPanels&) const = default;
};

/// All that is needed to restore a view. Local paths are absolute in memory, and relative to the workspace file when
/// stored. Remote addresses are the same in both.
struct Workspace {
    std::vector<std::string> roots;
    std::map<std::string, RunChoice> runs; ///< By id.
    ViewSettings view;
    ReadingRules reading = {};
    NoteRecords notes = {};
    OpenPanels panels = {};
    std::map<std::string, RunFingerprint> fingerprints = {}; ///< For the ids in `runs`, `view` and `panels`.

    /// Copies ticks, colours and fingerprints from `other`, for the ids that have no choice here.
    void addChoicesOf(const Workspace& other);

    bool operator==(const Workspace&) const = default;
};

/// Is appended to the error message when a workspace cannot be read.
constexpr std::string_view leftAsItIs = ". It is left as it is; repair or remove it, or save under another name.";

/// Whether `path` is a workspace, judged by the name `*.stepwatch.json`, or else by how a JSON file starts.
bool isWorkspaceFile(const std::string& path);

/// The hosts and buckets that opening these would connect to, each once. See Origin::url.
std::vector<std::string> originsOf(std::span<const std::string> roots);

/// Loads a workspace file. An error names the file, the place and the cause.
Result<Workspace> loadWorkspace(const std::string& path);

/// Saves a workspace, but refuses to replace one that it cannot read, which may be damaged or from a later release.
Result<void> saveWorkspace(const Workspace& workspace, const std::string& path);

/// Like saveWorkspace, for a file that others may be saving too. `update` receives the stored workspace (or an empty
/// one), and is called again if the file has changed meanwhile. Returns what the file holds now.
Result<Workspace> updateWorkspace(const std::string& path, const std::function<Workspace(const Workspace&)>& update);

/// Saves the workspace, keeping the notes that are already in the file. Those that `newest` also has are updated from
/// it.
Result<void> saveWithTheirNotes(const Workspace& workspace, const NoteRecords& newest, const std::string& path);

} // namespace stepwatch
