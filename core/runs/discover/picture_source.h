#pragma once

#include "stepwatch/formats/format.h"
#include "stepwatch/formats/media/picture_scan.h"

#include <set>

namespace stepwatch {

/// The numbered pictures in a run's folder and below it. It is the one source that no file is offered to, since only
/// another source can show that a folder is a run.
class PictureSource : public Source {
public:
    PictureSource(const Storage& storage, const std::string& folder, PictureScan::FolderHandler onFolder)
        : Source(folder), m_scan(storage, folder, std::move(onFolder))
    {}

    static const Format& format();

    /// `files` are named from the run's folder. If `complete`, these are all there are; otherwise they have changed.
    void note(std::span<const FolderEntry> files, std::span<const std::string> subfolders, bool complete);

    ReadReport read(const ReadContext& context) override;

    Contents& contents() override { return m_contents; }

private:
    PictureScan m_scan;
    std::set<std::string> m_subfolders;
    std::set<std::string> m_loosePictures;
    Contents m_contents;
};

} // namespace stepwatch
