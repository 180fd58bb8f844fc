#include "stepwatch/runs/folder_sources.h"

#include "stepwatch/base/parallel.h"

namespace stepwatch {
namespace {

constexpr std::array<std::string_view, 4> checkpointFiles{"config.json", "data_paths.txt", ".metadata.json",
                                                          "trainer_state.json"};

bool isNeverRuns(std::string_view folderName)
{
    return folderName.starts_with('.') ||
           (folderName.ends_with("-tmp") && checkpointStep(folderName.substr(0, folderName.size() - 4))) ||
           folderName.starts_with("tmp-checkpoint-") ||
           isOneOf(folderName,
                   {"node_modules", "__pycache__", "site-packages", "model_and_optim", "lost+found", "conda-meta"});
}

bool mayHoldMetrics(std::string_view name)
{
    return isNamedLikeLog(name) || isOneOf(extensionOf(name), {"json", "jsonl", "csv", "tsv", "out", "db"});
}

} // namespace

FolderSources::FolderSources(const Storage& storage, std::string folder, std::string onlyFile,
                             std::function<void(const std::string&)> onFolder)
    : m_storage(storage), m_folder(std::move(folder)), m_onlyFile(std::move(onlyFile)), m_onFolder(std::move(onFolder))
{}

void FolderSources::probeCheckpoint(const std::string& name, Findings& found)
{
    // Never listed: it may hold thousands of shards.
    m_onFolder(name);
    for (const std::string_view file : checkpointFiles) {
        std::string path = joinPath(name, file);
        const auto info = m_storage.stat(joinPath(m_folder, path));
        if (!info)
            m_listingErrors[name] = info.error().message;
        else if (info->kind == FileKind::File)
            found.files.push_back({std::move(path)});
    }
}

void FolderSources::sortOut(FolderEntry entry, Findings& found)
{
    if (entry.kind == FileKind::File || entry.kind == FileKind::Missing) {
        found.files.push_back(std::move(entry));
        return;
    }
    if (entry.kind != FileKind::Folder || !m_onlyFile.empty())
        return;
    const bool nested = contains(entry.name, "/");
    const auto owns = [&](const Format& format) {
        return format.ownsSubfolder != nullptr && format.ownsSubfolder(m_storage, m_folder, entry.name);
    };
    if (!nested && checkpointStep(entry.name))
        probeCheckpoint(entry.name, found);
    else if (!(nested && entry.isLink) && std::ranges::any_of(allFormats(), owns))
        walk(entry.name, found);
    else if (!nested && !isNeverRuns(entry.name))
        found.subfolders.push_back({std::move(entry.name), entry.isLink});
}

void FolderSources::walk(const std::string& subfolder, Findings& found)
{
    m_onFolder(subfolder);
    const std::string path = joinPath(m_folder, subfolder);
    auto entries = m_storage.list(path);
    if (!entries) {
        if (!m_onlyFile.empty())
            found.files.push_back({m_onlyFile});
        else if (const auto info = m_storage.stat(path); !info || info->kind != FileKind::Missing)
            m_listingErrors[subfolder] = entries.error().message;
        return;
    }
    const auto marksEnvironment = [](const FolderEntry& entry) {
        return entry.name == "pyvenv.cfg" || entry.name.ends_with(".distcp");
    };
    if (m_onlyFile.empty() && std::ranges::any_of(*entries, marksEnvironment))
        return;
    for (FolderEntry& entry : *entries) {
        if (!subfolder.empty())
            entry.name = joinPath(subfolder, entry.name);
        if (entry.kind != FileKind::Missing)
            sortOut(std::move(entry), found);
    }
}

std::vector<Subfolder> FolderSources::lookAtEverything(double now)
{
    Findings found;
    m_listingErrors.clear();
    walk({}, found);
    m_fileCount = found.files.size();
    for (const auto& entry : m_entries)
        entry->due = true;
    std::erase_if(m_strangers, [](const auto& stranger) { return !stranger.second.error.empty(); });
    admit(std::move(found.files), true, now);
    return std::move(found.subfolders);
}

std::vector<Subfolder> FolderSources::lookAt(const std::set<std::string>& names, double now)
{
    Findings found;
    for (const std::string& name : names) {
        if (const auto known = m_entryByName.find(name); known != m_entryByName.end()) {
            known->second->due = true;
            continue;
        }
        const std::string_view file = fileNameOf(name);
        if (checkpointStep(folderOf(name)) ? std::ranges::find(checkpointFiles, file) == checkpointFiles.end()
                                           : file.ends_with(".tmp"))
            continue;
        const std::string path = joinPath(m_folder, name);
        const FileKind kind = m_storage.stat(path).value_or(FileInfo{.kind = FileKind::File}).kind;
        const bool isLink =
            kind == FileKind::Folder && m_storage.resolve(path) != joinPath(m_storage.resolve(m_folder), name);
        sortOut({name, kind, isLink}, found);
    }
    admit(std::move(found.files), false, now);
    return std::move(found.subfolders);
}

void FolderSources::admit(std::vector<FolderEntry> files, bool complete, double now)
{
    if (!m_onlyFile.empty())
        std::erase_if(files, [&](const FolderEntry& file) {
            return !file.name.starts_with(m_onlyFile) && !isConfigFileName(file.name);
        });
    const auto offerTo = [&](Entry& entry) {
        const std::size_t before = files.size();
        entry.source->takeFiles(files, complete);
        entry.due = entry.due || files.size() != before;
    };
    for (const auto& entry : m_entries)
        offerTo(*entry);
    while (!files.empty()) {
        const std::string name = files.back().name;
        Entry* const entry = m_entryByName.contains(name) ? nullptr : tryStranger(name, !complete, now);
        if (entry != nullptr) {
            std::vector<FolderEntry> itself{files.back()};
            entry->source->takeFiles(itself, false);
            if (!itself.empty())
                m_entryByName[entry->name = name] = entry;
            offerTo(*entry);
        }
        if (!files.empty() && files.back().name == name)
            files.pop_back();
    }
    if (m_regrouped)
        sortEntries();
}

FolderSources::Entry* FolderSources::tryStranger(const std::string& name, bool hinted, double now)
{
    const bool chosen = name == m_onlyFile;
    if (!m_onlyFile.empty() && !chosen && !isConfigFileName(name))
        return nullptr;
    if (!chosen && !checkpointStep(folderOf(name)) && !name.starts_with("metrics/") && !name.starts_with("params/") &&
        isNeverMetrics(fileNameOf(name)))
        return nullptr;
    const auto known = m_strangers.find(name);
    // Among thousands of files, such as a data set's, only the likely ones are worth a look at each poll.
    if (!hinted && known != m_strangers.end() && known->second.info.size > 0 && m_strangers.size() > 256 &&
        !isNamedLikeLog(name))
        return nullptr;
    FileInfo info = m_storage.stat(joinPath(m_folder, name)).value_or(FileInfo{.kind = FileKind::File});
    if (known != m_strangers.end()) {
        const Stranger& before = known->second;
        const bool costly =
            before.info.size > 64 * limits::kibibyte && info.size >= before.info.size && now - before.lookedAt < 5;
        if (info.version == before.info.version || costly)
            return nullptr;
        m_strangers.erase(known);
    }
    if (info.kind != FileKind::File)
        return nullptr;
    Candidate candidate(m_storage, m_folder, name, chosen);
    Recognised recognised = recognise(candidate);
    if (!recognised.source) {
        std::string error = chosen || mayHoldMetrics(name) ? candidate.error() : "";
        if (chosen && error.empty())
            error = info.size == 0 ? "the file is empty"
                    : isOneOf(extensionOf(name), {"csv", "tsv"})
                        ? "no metrics found: a table needs a header, and a row with a number under it"
                        : "no metrics found: it is in none of the formats that Stepwatch reads";
        // A network mount may fill in zeros without a new version.
        if (mayHoldMetrics(name) && candidate.bytes(64 * limits::kibibyte).ends_with(std::string(4, '\0')) &&
            !contains(candidate.text(), std::string_view("\0", 1)))
            info.version = 0;
        m_strangers[name] = {info, now, std::move(error)};
        return nullptr;
    }
    m_regrouped = true;
    Entry entry{recognised.format, std::move(recognised.source)};
    entry.graceUntil = m_loaded ? now + settleSeconds : -infinity;
    return m_entries.emplace_back(std::make_unique<Entry>(std::move(entry))).get();
}

void FolderSources::sortEntries()
{
    std::ranges::sort(m_entries, [](const auto& a, const auto& b) {
        if (a->format != b->format)
            return std::pair(a->format->authority, a->format) < std::pair(b->format->authority, b->format);
        return naturalLess(a->source->path(), b->source->path());
    });
}

void FolderSources::reconsider(Entry& entry, const ReadContext& context)
{
    // The first bytes of a file can mislead: one row of JSON Lines looks like a summary.
    Candidate candidate(m_storage, m_folder, entry.name, entry.name == m_onlyFile);
    if (Recognised other = recognise(candidate); other.source && other.format != entry.format) {
        entry.format = other.format;
        entry.source = std::move(other.source);
        entry.due = entry.source->read(context).more;
        m_regrouped = true;
    }
}

ReadReport FolderSources::read(const ReadContext& context)
{
    std::vector<Entry*> due;
    for (const auto& entry : m_entries) {
        entry->changed = false;
        if (entry->due)
            due.push_back(entry.get());
    }
    std::vector<ReadReport> reports(due.size());
    const auto readOne = [&](std::size_t i) { reports[i] = due[i]->source->read(context); };
    const bool worthThreads = !m_loaded && std::ranges::count_if(due, [](const Entry* entry) {
                                               return entry->format->authority != Authority::None;
                                           }) > 1;
    if (worthThreads)
        parallelFor(due.size(), readOne);
    for (std::size_t i = 0; !worthThreads && i < due.size(); ++i)
        readOne(i);

    ReadReport all;
    for (std::size_t i = 0; i < due.size(); ++i) {
        Entry& entry = *due[i];
        const ReadReport& report = reports[i];
        const FileInfo& info = entry.source->info();
        const bool missing = info.kind != FileKind::File;
        entry.changed = report.change != ReadReport::Change::None || missing != entry.missingSince.has_value();
        entry.missingSince = missing ? entry.missingSince.value_or(context.now) : std::optional<double>();
        entry.identity = missing ? entry.identity : info.identity;
        entry.excused = context.now < entry.graceUntil && !entry.source->trouble().empty();
        entry.due = report.more || report.unfinished || entry.excused;
        const bool wasGuessed = entry.format->role == FormatRole::Loose || entry.format->role == FormatRole::Summary;
        const bool inDoubt = report.change == ReadReport::Change::Replaced ||
                             (report.unfinished && entry.format->role == FormatRole::Summary);
        if (m_loaded && !missing && wasGuessed && inDoubt)
            reconsider(entry, context);
        all.more = all.more || report.more;
        all.unfinished = all.unfinished || entry.due;
        all.change = entry.changed ? std::max(all.change, ReadReport::Change::Appended) : all.change;
    }
    dropMissing(context.now);
    if (std::exchange(m_regrouped, false)) {
        sortEntries();
        all.change = ReadReport::Change::Replaced;
    }
    m_loaded = m_loaded || !all.more;
    return all;
}

void FolderSources::dropMissing(double now)
{
    if (std::ranges::none_of(m_entries, [](const auto& entry) { return entry->missingSince.has_value(); }))
        return;
    // A run whose files have all gone stays on show. A file that went from a run that goes on does not.
    const bool anchored =
        std::ranges::any_of(m_entries, [](const auto& entry) { return entry->format->role == FormatRole::Anchor; });
    std::set<std::uint64_t> present;
    bool curvesRemain = false;
    for (const auto& entry : m_entries) {
        if (entry->holdsData() && !entry->missingSince) {
            present.insert(entry->identity);
            curvesRemain = curvesRemain || entry->source->contents().hasMetrics();
        }
    }
    m_regrouped |=
        0 < std::erase_if(m_entries, [&](const auto& entry) {
            if (!entry->missingSince || present.empty())
                return false;
            // Deleting a run's checkpoints can take minutes, and its curves must outlast them.
            const bool isRunItself = (!anchored && entry->format->role != FormatRole::Summary && entry->holdsData()) ||
                                     (!curvesRemain && entry->source->contents().hasMetrics());
            const bool renamed = entry->identity != 0 && present.contains(entry->identity);
            const bool drop =
                renamed || (!isRunItself && (!entry->holdsData() || now - *entry->missingSince >= settleSeconds));
            if (drop)
                m_entryByName.erase(entry->name);
            return drop;
        });
}

std::vector<Problem> FolderSources::problems() const
{
    std::vector<Problem> problems;
    for (const auto& [name, error] : m_listingErrors)
        problems.push_back({joinPath(m_folder, name), "cannot look inside the folder: " + error});
    for (const auto& [name, stranger] : m_strangers) {
        if (!stranger.error.empty())
            problems.push_back({joinPath(m_folder, name), stranger.error});
    }
    const bool hasRun = std::ranges::any_of(m_entries, [](const auto& entry) { return entry->holdsData(); });
    for (const auto& entry : m_entries) {
        if (!hasRun || entry->missingSince || entry->excused)
            continue;
        Source& source = *entry->source;
        if (!source.trouble().empty())
            problems.push_back({source.path(), source.trouble()});
        for (const Problem& problem : source.contents().problems)
            problems.push_back({problem.path.empty() ? source.path() : problem.path, problem.message});
        for (const Recording& recording : source.contents().recordings) {
            if (!recording.metrics.refusal().empty())
                problems.push_back({source.path(), recording.metrics.refusal()});
        }
    }
    return problems;
}

} // namespace stepwatch
