#include "stepwatch/runs/discover/folder_sources.h"

namespace stepwatch {
namespace {

bool readerHasFailed(const FolderSources::Entry& entry)
{
    const Contents& contents = entry.source->contents();
    return entry.holdsData() && !entry.name.empty() && !entry.missingSince && !contents.hasData() &&
           (entry.source->readError() || !contents.problems.empty());
}

/// W&B's file holds all that was printed, and lags by one block at most. So a longer log proves that it stops early.
/// If it has no data at all, any log may have more.
bool stopsBeforeItsLog(const Storage& storage, const FolderSources::Entry& entry)
{
    Source& source = *entry.source;
    if (entry.format->name != "wandb" || entry.due ||
        (!source.contents().parsedRuns.empty() && source.contents().parsedRun().details().outcome))
        return false;
    const FileInfo log = storage.stat(joinPath(folderOf(source.path()), "files/output.log")).value_or(FileInfo{});
    return log.size > (source.contents().hasData() ? source.info().size + 32 * limits::kibibyte : 0);
}

} // namespace

void FolderSources::replaceSource(Entry& entry, Recognised other, const Candidate& file)
{
    entry.format = other.format;
    entry.source = std::move(other.source);
    m_points->dismiss(std::exchange(entry.account, m_points->admit(*entry.source, *entry.format, file, false)));
    m_regrouped = true;
}

bool FolderSources::replaceFailedReaders(const ReadContext& context)
{
    const std::size_t known = m_entries.size();
    for (std::size_t i = 0; i < known; ++i) {
        Entry& entry = *m_entries[i];
        if (m_loaded && !entry.changed)
            continue;
        if (!m_loaded && m_onlyFile.empty() && stopsBeforeItsLog(m_storage, entry)) {
            const Problem notice{{}, "the file stops short of what the run printed, so files/output.log is read too"};
            std::vector<Problem>& problems = entry.source->contents().problems;
            if (std::ranges::find(problems, notice) == problems.end())
                problems.push_back(notice);
            admitCopiesBeside(entry.name);
        }
        if (!readerHasFailed(entry))
            continue;
        if (entry.format->role == FormatRole::Loose)
            tryLaterFormats(entry, context);
        else if (entry.format->authority == Authority::Tracker && m_onlyFile.empty())
            admitCopiesBeside(entry.name);
    }
    return m_entries.size() > known;
}

void FolderSources::tryLaterFormats(Entry& entry, const ReadContext& context)
{
    // A broken table is better reported than read as if a program had printed it.
    if (isOneOf(extensionOf(entry.name), {"json", "jsonl", "csv", "tsv", "gz"}))
        return;
    Candidate candidate(m_storage, m_folder, entry.name, entry.name == m_onlyFile, m_patterns,
                        m_choices->of(joinPath(m_folder, entry.name)));
    for (Recognised next = recognise(candidate, {}, entry.format); next.source;
         next = recognise(candidate, {}, next.format)) {
        while (next.source->read(context).more) {
        }
        if (next.source->contents().hasData())
            return replaceSource(entry, std::move(next), candidate);
    }
}

/// Trackers keep a copy of the console, and W&B its summary too, in subfolders that are otherwise not read.
void FolderSources::admitCopiesBeside(const std::string& failedFile)
{
    for (const char* const name : {"files", "console"}) {
        const std::string subfolder = joinPath(folderOf(failedFile), name);
        const std::string path = joinPath(m_folder, subfolder);
        for (const FolderEntry& file : m_storage.listNames(path).value_or(std::vector<FolderEntry>())) {
            const std::string nested = joinPath(subfolder, file.name);
            if (m_entryByName.contains(nested) || !(file.name.ends_with(".log") || file.name == "wandb-summary.json"))
                continue;
            Candidate candidate(m_storage, path, file.name, false, m_patterns,
                                m_choices->of(joinPath(path, file.name)));
            if (Recognised copy = recognise(candidate); copy.source) {
                Entry& entry = *m_entries.emplace_back(
                    std::make_unique<Entry>(Entry{copy.format, std::move(copy.source), nested}));
                entry.account = m_points->admit(*entry.source, *entry.format, candidate, !m_loaded);
                m_entryByName[nested] = &entry;
                m_unrecognised.erase(nested);
                m_regrouped = true;
            }
        }
    }
}

} // namespace stepwatch
