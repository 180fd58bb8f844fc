#pragma once

#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

/// The workspaces that the window keeps by itself, in one folder of the user's settings: the last view, one for each
/// set of roots, and the notes on all runs. Several windows may use it at once, and no other user can read it.
class KeptViews {
public:
    explicit KeptViews(std::string folder) : m_folder(std::move(folder)) {}

    /// The folder that the window uses, for commands, which cannot ask Qt.
    static KeptViews ofUser();

    const std::string& folder() const { return m_folder; }

    std::string lastPath() const;
    std::string notesPath() const;
    /// Whatever their order.
    std::string pathFor(std::span<const std::string> roots) const;

    /// Nothing if there is no such file.
    static Result<std::optional<Workspace>> load(const std::string& path);

    /// Creates the folder, and closes it and all that it holds to other users. Saving does so too.
    Result<void> makePrivate() const;

    Result<void> saveLast(const Workspace& now) const;

    /// Keeps `now` as the view of its roots, with the charts that another window has added there since `before`.
    Result<void> saveView(const Workspace& now, const Workspace& before) const;

    /// Stores our notes, and returns them merged with those of other windows.
    Result<NoteRecords> exchangeNotes(const NoteRecords& ours) const;

private:
    Result<Workspace> updatePrivately(const std::string& path,
                                      const std::function<Workspace(const Workspace&)>& update) const;

    std::string m_folder;
};

} // namespace stepwatch
