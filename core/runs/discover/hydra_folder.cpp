#include "stepwatch/runs/discover/folder_sources.h"

namespace stepwatch {
namespace {

constexpr std::string_view hydraConfigName = ".hydra/config.yaml";

} // namespace

std::string FolderSources::hydraFolderForSubfolders(const std::string& above) const
{
    // Lightning's loggers go deepest, with `tensorboard/name/version_0`.
    constexpr std::ptrdiff_t deepest = 3;
    if (m_entryByName.contains(hydraConfigName))
        return m_folder;
    const bool isNear = !above.empty() && std::ranges::count(m_folder.substr(above.size()), '/') < deepest;
    return isNear ? above : std::string();
}

void FolderSources::followHydraFolder(const std::string& above, double now)
{
    if (above.empty() || m_entryByName.contains(hydraConfigName) ||
        std::ranges::none_of(m_entries, [](const auto& entry) { return entry->holdsData(); }))
        return;
    // Hydra writes the config before its job starts. A newer one is of a later job that was given the same folder.
    constexpr double slackSeconds = 60;
    const FileInfo config = m_storage.stat(joinPath(above, hydraConfigName)).value_or(FileInfo{});
    const bool isOurs = config.kind == FileKind::File && config.modified <= m_lastModified + slackSeconds;
    const auto isFromAbove = [&](const auto& entry) { return entry->source->path().starts_with(above + "/.hydra/"); };
    if (!isOurs) {
        const std::size_t dropped = std::erase_if(m_entries, isFromAbove) +
                                    std::erase_if(m_unrecognised, [](const auto& file) { return file.second.isAbove; });
        m_regrouped = m_regrouped || dropped > 0;
        return;
    }
    if (std::ranges::none_of(m_entries, isFromAbove)) {
        for (const char* name : {".hydra/config.yaml", ".hydra/hydra.yaml", ".hydra/overrides.yaml"}) {
            if (m_storage.stat(joinPath(above, name)).value_or(FileInfo{}).kind != FileKind::File)
                continue;
            Candidate file(m_storage, above, name, false);
            if (Recognised found = recognise(file); found.source && found.format->role == FormatRole::Companion) {
                m_entries.push_back(std::make_unique<Entry>(Entry{found.format, std::move(found.source)}));
                m_regrouped = true;
            }
        }
    }
    followJobLogsIn(above, now);
}

/// Hydra's log of the job may end in the traceback that stopped the training.
void FolderSources::followJobLogsIn(const std::string& folder, double now)
{
    const auto isOtherFile = [](std::string_view name) { return !name.ends_with(".log"); };
    for (const FolderEntry& entry : m_storage.list(folder, isOtherFile).value_or(std::vector<FolderEntry>())) {
        if (entry.kind != FileKind::File || isOtherFile(entry.name))
            continue;
        Candidate file(m_storage, folder, entry.name, false);
        UnrecognisedFile& known = m_unrecognised[file.path()];
        if (known.isAbove && known.info.version == entry.version)
            continue;
        const FileInfo info = m_storage.stat(file.path()).value_or(FileInfo{});
        const std::string before = known.log ? known.log->lastWords : "";
        known = {info, now, std::nullopt, sideLogIn(file, info), true};
        const std::string lastWords = known.log ? known.log->lastWords : "";
        m_hasSeenLastWords = m_hasSeenLastWords || !lastWords.empty();
        m_regrouped = m_regrouped || lastWords != before;
    }
}

} // namespace stepwatch
