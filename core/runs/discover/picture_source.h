#pragma once

#include "stepwatch/formats/format.h"
#include "stepwatch/formats/media/picture_scan.h"

#include <set>

namespace stepwatch {

/// The source for the numbered pictures in and below a run's folder. Unlike other sources it is not opened from a file,
/// since only another source can show that a folder is a run.
class PictureSource : public Source {
public:
    /// If the last argument is true, a folder that is named for its logs, such as `exp/tb`, also gets its parent's
    /// pictures.
    PictureSource(const Storage& storage, const std::string& folder, PictureScan::FolderHandler onFolder,
                  bool mayScanParent);

    static bool isNamedForLogs(std::string_view folder);

    static const Format& format();

    /// Reports files and subfolders, named relative to the run's folder. If `complete`, these are all; otherwise they
    /// are the changed ones.
    void note(std::span<const FolderEntry> files, std::span<const std::string> subfolders, bool complete);

    ReadReport read(const ReadContext& context) override;

    Contents& contents() override { return m_contents; }

private:
    PictureScan m_scan;
    std::optional<PictureScan> m_beside;
    std::set<std::string> m_subfolders;
    std::set<std::string> m_loosePictures;
    Contents m_contents;
};

} // namespace stepwatch
