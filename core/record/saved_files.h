#pragma once

#include "stepwatch/base/os/open_folder.h"
#include "stepwatch/record/metrics.h"

#include <map>

namespace stepwatch {

/// Writes a recorder's step files, final values and checkpoint configs, and never replaces a file that no recorder
/// wrote. It recognises its own files by checksums, which it lists in the save folder. If a name is taken by a foreign
/// file, it writes beside that file, as in `metrics.recorder.json`.
class SavedFiles {
public:
    /// Reads the list that earlier launches left in `folder`, which is absolute.
    SavedFiles(std::string folder, WarningHandler onWarning);

    /// Whether no launch has listed a file here.
    bool isNew() const { return m_isNew; }

    /// Treats an existing file in the save folder as its own, if it has MetricSaver's formatting and `accepts` its
    /// names.
    void adopt(const std::string& name, std::optional<Step> step,
               const std::function<bool(const std::vector<std::string>&)>& accepts);

    /// Writes a file. `folder` is absolute, and may be outside the save folder. Pass `step` for a step file.
    Result<void> write(const std::string& folder, const std::string& name, std::string_view bytes,
                       std::optional<Step> step);

    /// The text that a recorder last wrote under that name, or under its fallback name. Empty if there is none.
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

    /// Removes the files in the save folder that are still as a recorder wrote them, and their list.
    void removeAll();

private:
    struct Entry {
        std::uint64_t checksum = 0;
        std::uint64_t replaced = 0; ///< The checksum of the previous file, which remains if the write did not finish.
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
    std::map<std::string, Entry> m_entries; ///< By path: relative inside the save folder, absolute outside it.
    std::string m_unsavedLines;
    /// The step files written since `keepReplaced`, each with what it held before, if it was there.
    std::optional<std::map<std::string, std::optional<std::string>>> m_replaced;
    std::size_t m_warnings = 0;
    bool m_isNew = true;
    bool m_mayAppend = false; ///< The list on disk lacks only `m_unsavedLines`, and ends with a line end.
};

} // namespace stepwatch
