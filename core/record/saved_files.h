#pragma once

#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/record/metrics.h"

#include <map>

namespace stepwatch {

/// Writes a recorder's step files, final values and checkpoint configs, and never replaces a file that no recorder
/// wrote. It knows its own by their checksums, which it lists in the save folder. Where a name is taken, its file goes
/// beside the other, as `metrics.recorder.json`.
class SavedFiles {
public:
    /// Reads the list that earlier launches left in `folder`, which is absolute.
    SavedFiles(std::string folder, WarningHandler onWarning);

    /// Whether no launch has listed a file here.
    bool isNew() const { return m_isNew; }

    /// Takes a file in the save folder for its own if it is spelled as MetricSaver spells, and `accepts` its names.
    void adopt(const std::string& name, std::optional<Step> step,
               const std::function<bool(const std::vector<std::string>&)>& accepts);

    /// `folder` is absolute, and may lie outside the save folder. A step file gives its `step`.
    Result<void> write(const std::string& folder, const std::string& name, std::string_view bytes,
                       std::optional<Step> step);

    /// What a recorder last wrote under that name in the save folder, or beside it. Empty if none has.
    std::string readOwn(const std::string& name) const;

    /// The names of the step files, by step.
    std::map<Step, std::string> stepFiles() const;

    /// While it is not known whether the files belong to this launch's training, each that is replaced is kept in
    /// memory.
    void keepReplaced(bool keeps);

    /// Whether a step file has been written since `keepReplaced`.
    bool hasWrittenStepFile() const { return m_replaced && !m_replaced->empty(); }

    /// Moves the step files and final values from before `keepReplaced` into the hidden folder, and warns.
    Result<void> setAside(const std::string& finalName);

private:
    struct Entry {
        std::uint64_t checksum = 0;
        std::uint64_t replaced = 0; ///< Of the file before, which is still there if the write did not finish.
        std::optional<Step> step;
    };

    Result<OpenFolder> folderFor(const std::string& key) const;
    std::optional<std::string> readIfOwn(const OpenFolder& folder, const std::string& key) const;
    Result<bool> writeIfFree(const OpenFolder& folder, const std::string& key, std::string_view bytes,
                             std::optional<Step> step);
    void remember(const std::string& key, const Entry& entry);
    Result<void> saveList();

    std::string m_folder;
    WarningHandler m_onWarning;
    std::map<std::string, Entry> m_entries; ///< By the path from the save folder, or the absolute one outside it.
    std::string m_unsavedLines;
    /// The step files written since `keepReplaced`, each with what it held before, if it was there.
    std::optional<std::map<std::string, std::optional<std::string>>> m_replaced;
    std::size_t m_warnings = 0;
    bool m_isNew = true;
    bool m_mayAppend = false; ///< The list on the disk has all but the unsaved lines, and ends in a line end.
};

} // namespace stepwatch
