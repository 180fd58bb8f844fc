#pragma once

#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

/// The workspaces that the window saves automatically, in one folder of the user's settings: the last view, a view for
/// each set of roots, and the notes on all runs. Several windows may use the folder at once, and no other user can read
/// it.
class KeptViews {
public:
    explicit KeptViews(std::string folder) : m_folder(std::move(folder)) {}

    /// The views in the window's own folder, found without Qt so that commands can use them.
    static KeptViews ofUser();

    const std::string& folder() const { return m_folder; }

    std::string lastPath() const;
    std::string notesPath() const;
    /// The path of the saved view for a set of roots, whatever their order.
    std::string pathFor(std::span<const std::string> roots) const;

    /// Loads a saved workspace; nullopt if there is no such file.
    static Result<std::optional<Workspace>> load(const std::string& path);

    /// Creates the folder, and makes it and its contents private to the user. Saving does so too.
    Result<void> makePrivate() const;

    Result<void> saveLast(const Workspace& now) const;

    /// Saves `now` as the view of its roots, keeping the charts that another window has added there since `before`.
    Result<void> saveView(const Workspace& now, const Workspace& before) const;

    /// Stores our notes, and returns them merged with those of other windows.
    Result<NoteRecords> exchangeNotes(const NoteRecords& ours) const;

private:
    Result<Workspace> updatePrivately(const std::string& path,
                                      const std::function<Workspace(const Workspace&)>& update) const;

    std::string m_folder;
};

} // namespace stepwatch
