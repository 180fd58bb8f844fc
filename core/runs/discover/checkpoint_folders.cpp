#include "stepwatch/runs/discover/checkpoint_folders.h"

#include "stepwatch/formats/follow/joined_file.h"
#include "stepwatch/formats/format.h"

namespace stepwatch {
namespace {

bool isPartOfRun(const FolderEntry& entry)
{
    const std::string& name = entry.name;
    if (entry.kind == FileKind::Folder)
        return isOneOf(name, {".stepwatch", "wandb", "mlruns", "lightning_logs", "runs", "logs"}) ||
               checkpointStep(name);
    return containsAny(name, {"tfevents", "metrics_step"}) || name.ends_with(".wandb") ||
           isOneOf(extensionOf(withoutGz(name)), {"jsonl", "csv", "tsv", "log", "out"}) ||
           (!isOneOf(extensionOf(name), {"json", "npy", "npz"}) && isNamedLikeLog(name) && !isNeverMetrics(name)) ||
           isOneOf(name, {"result.json", "history.json", "run.json"});
}

bool isPartOfCheckpoint(const FolderEntry& entry)
{
    return entry.kind != FileKind::Folder || containsAny(entry.name, {"rank", "shard", "model", "optim"});
}

} // namespace

bool CheckpointFolders::isCheckpoint(const std::string& path)
{
    const std::string_view name = fileNameOf(path);
    if (!checkpointStep(name) || name.starts_with("checkpoint") || name.starts_with("global_step"))
        return checkpointStep(name).has_value();
    Verdict& known = m_verdicts[path];
    if (const std::uint64_t version = m_storage.stat(path).value_or(FileInfo{}).version; version != known.version)
        known = {version, inspect(path)};
    return known.isCheckpoint;
}

bool CheckpointFolders::inspect(const std::string& path) const
{
    for (const char* const mark : {".metadata.json", "data_paths.txt"}) {
        if (m_storage.stat(joinPath(path, mark)).value_or(FileInfo{}).kind == FileKind::File)
            return true;
    }
    const std::vector<FolderEntry> entries = m_storage.listNames(path).value_or(std::vector<FolderEntry>());
    return std::ranges::none_of(entries, isPartOfRun) &&
           (entries.empty() || std::ranges::any_of(entries, isPartOfCheckpoint));
}

} // namespace stepwatch
