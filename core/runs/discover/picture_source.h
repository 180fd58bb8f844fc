#pragma once

#include "stepwatch/formats/format.h"
#include "stepwatch/formats/media/picture_scan.h"

#include <set>

namespace stepwatch {

/// The numbered pictures in a run's folder and below it. It is the one source that no file is offered to, since only
/// another source can show that a folder is a run.
class PictureSource : public Source {
public:
    /// With `mayLookBeside`, a folder that is named for its logs, as `exp/tb` is, also gets the pictures of its parent.
    PictureSource(const Storage& storage, const std::string& folder, PictureScan::FolderHandler onFolder,
                  bool mayLookBeside);

    static bool isNamedForLogs(std::string_view folder);

    static const Format& format();

    /// `files` are named from the run's folder. If `complete`, these are all there are; otherwise they have changed.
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
