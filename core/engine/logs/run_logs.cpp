#include "stepwatch/engine/logs/run_logs.h"

#include "stepwatch/control/folder_layout.h"
#include "stepwatch/formats/follow/joined_file.h"
#include "stepwatch/formats/format.h"

namespace stepwatch {
namespace {

bool isNamedLikeOutput(std::string_view name)
{
    name = withoutGz(name);
    const std::string extension = extensionOf(name);
    return !name.starts_with('.') &&
           (isOneOf(extension, {"log", "out", "err"}) || isOneOf(name, {"stdout", "stderr"}) ||
            (extension == "txt" && (isNamedLikeLog(name) || containsAny(name, {"out", "err"}))));
}

void addLogsIn(const Storage& storage, const std::string& folder, std::string_view prefix,
               std::vector<std::string>& logs)
{
    std::vector<FolderEntry> entries =
        storage.list(folder, std::not_fn(isNamedLikeOutput)).value_or(std::vector<FolderEntry>());
    std::erase_if(entries, [&](const FolderEntry& entry) {
        return entry.kind != FileKind::File || entry.size == 0 || !isNamedLikeOutput(entry.name) ||
               !entry.name.starts_with(prefix) || isDebugLog(folder, entry.name);
    });
    std::ranges::sort(entries, [](const FolderEntry& a, const FolderEntry& b) {
        return std::tie(b.modified, a.name) < std::tie(a.modified, b.name);
    });
    for (const FolderEntry& entry : entries)
        logs.push_back(joinPath(folder, entry.name));
}

} // namespace

std::vector<std::string> findLogs(const Storage& storage, const Run& run)
{
    constexpr std::size_t mostLogs = 200;
    std::vector<std::string> logs;
    std::vector<std::string> records;
    for (auto source = run.sources->rbegin(); source != run.sources->rend(); ++source) {
        if (isOneOf(source->format, {"console", "pattern"}))
            logs.push_back(source->path);
        else if (source->format == "wandb")
            records.push_back(source->path);
    }
    const std::size_t read = logs.size();
    addLogsIn(storage, joinPath(run.folder, folder_layout::outputFolder), "", logs);
    // The output of a job's first task comes before that of the others.
    std::stable_partition(logs.begin() + static_cast<std::ptrdiff_t>(read), logs.end(),
                          [](const std::string& path) { return !contains(fileNameOf(path), "-rank"); });
    // In a folder of several runs, only a file of the same stem is this one's: `slurm-7.err` beside `slurm-7.out`.
    const bool ownsFolder = run.path == run.folder;
    addLogsIn(storage, run.folder, ownsFolder ? "" : std::string(stemOf(run.path)) + ".", logs);
    if (ownsFolder)
        addLogsIn(storage, joinPath(run.folder, "logs"), "", logs);
    // A Hydra job's folder may lie above the run's own.
    for (const SourceFile& source : *run.sources) {
        if (source.format == "hydra")
            addLogsIn(storage, std::string(folderOf(folderOf(source.path))), "", logs);
    }
    for (const std::string& record : records) {
        const std::size_t before = logs.size();
        addLogsIn(storage, joinPath(folderOf(record), "files"), "output.", logs);
        if (logs.size() == before)
            logs.push_back(record);
    }
    std::vector<std::string> distinct;
    for (const std::string& log : logs) {
        if (distinct.size() < mostLogs && std::ranges::find(distinct, log) == distinct.end())
            distinct.push_back(log);
    }
    return distinct;
}

} // namespace stepwatch
