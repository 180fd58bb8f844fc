#include "stepwatch/runs/discover/picture_source.h"

namespace stepwatch {

PictureSource::PictureSource(const Storage& storage, const std::string& folder, PictureScan::FolderHandler onFolder,
                             bool mayScanParent)
    : Source(folder), m_scan(storage, folder, std::move(onFolder))
{
    if (mayScanParent && isNamedForLogs(folder))
        m_beside.emplace(storage, std::string(folderOf(folder)));
}

bool PictureSource::isNamedForLogs(std::string_view folder)
{
    const std::string name = lowerCase(fileNameOf(folder));
    return isOneOf(name, {"tb", "log", "logs", "tb_log", "tb_logs", "tblogs", "events", "summaries"}) ||
           name.starts_with("tensorboard");
}

const Format& PictureSource::format()
{
    static const Format pictures{.name = "pictures", .role = FormatRole::Companion};
    return pictures;
}

void PictureSource::note(std::span<const FolderEntry> files, std::span<const std::string> subfolders, bool complete)
{
    if (complete) {
        m_loosePictures.clear();
        m_subfolders.clear();
    }
    m_subfolders.insert(subfolders.begin(), subfolders.end());
    for (const FolderEntry& file : files) {
        if (file.kind == FileKind::Missing)
            m_loosePictures.erase(file.name);
        else if (!contains(file.name, "/"))
            m_loosePictures.insert(file.name);
    }
}

ReadReport PictureSource::read(const ReadContext& /*context*/)
{
    const bool looseChanged = m_scan.setLoosePictures({m_loosePictures.begin(), m_loosePictures.end()});
    const bool besideChanged = m_beside && m_beside->scan({""});
    if (!m_scan.scan({m_subfolders.begin(), m_subfolders.end()}) && !looseChanged && !besideChanged)
        return {};
    MediaTable media;
    m_scan.addTo(media);
    if (m_beside && media.empty())
        m_beside->addTo(media);
    m_contents.parsedRuns.clear();
    if (!media.empty())
        m_contents.parsedRun().media = std::move(media);
    return {.change = ReadReport::Change::Appended};
}

} // namespace stepwatch
