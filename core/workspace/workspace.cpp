#include "stepwatch/workspace/workspace.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote/address.h"
#include "stepwatch/workspace/workspace_json.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace stepwatch {

/// Room for the notes and fingerprints of 30,000 archived runs.
constexpr std::size_t workspaceBytes = 64 * limits::mebibyte;

void Workspace::addChoicesOf(const Workspace& other)
{
    for (const auto& [id, choice] : other.runs) {
        if (runs.emplace(id, choice).second && other.fingerprints.contains(id))
            fingerprints.emplace(id, other.fingerprints.at(id));
    }
}

bool isWorkspaceFile(const std::string& path)
{
    // A workspace on another machine would refer to that machine's paths.
    if (isUrl(path))
        return false;
    std::string start(200, '\0');
    return path.ends_with(".stepwatch.json") ||
           (path.ends_with(".json") && Storage::local().read(path, 0, start) && contains(start, workspaceFormat));
}

std::vector<std::string> originsOf(std::span<const std::string> roots)
{
    std::vector<std::string> origins;
    for (const std::string& root : roots) {
        const Result<Address> address = isUrl(root) ? Address::parse(root) : failure("");
        if (address && std::ranges::find(origins, address->origin.url()) == origins.end())
            origins.push_back(address->origin.url());
    }
    return origins;
}

Result<Workspace> loadWorkspace(const std::string& path)
{
    const auto fault = [&](const std::string& cause) { return failure(path + ": " + cause); };
    const auto bytes = readWholeFile(Storage::local(), path, workspaceBytes);
    if (!bytes || bytes->info.kind != FileKind::File)
        return fault(bytes ? "no such file" : bytes.error().message);
    const std::string folder(folderOf(absolutePath(path)));
    const auto absolute = [&](const std::string& item) {
        return isUrl(item) ? item : absolutePath(item.starts_with('/') ? item : joinPath(folder, item));
    };
    Result<Workspace> workspace =
        parseJson(asUtf8(bytes->bytes)).and_then([&](const Json& file) { return workspaceIn(file, absolute); });
    if (!workspace)
        return fault(workspace.error().message);
    if (const auto patterns = LinePatterns::compile(workspace->reading.patterns); !patterns)
        return fault("patterns: " + patterns.error().message);
    for (const std::string& root : workspace->roots) {
        if (const auto checked = isUrl(root) ? Location::check(root) : Result<void>(); !checked)
            return fault("roots: " + checked.error().message);
    }
    return workspace;
}

Result<Workspace> updateWorkspace(const std::string& path, const std::function<Workspace(const Workspace&)>& update)
{
    const std::filesystem::path folder(folderOf(absolutePath(path)));
    const auto relative = [&](const std::string& item) {
        return isUrl(item) ? item : std::filesystem::path(item).lexically_relative(folder).string();
    };
    for (int attempt = 0; attempt < 100; ++attempt) {
        const FileInfo info = Storage::local().stat(path).value_or(FileInfo{});
        const bool holdsOne = info.size > 0 && isWorkspaceFile(path);
        const Result<Workspace> stored = holdsOne ? loadWorkspace(path) : Workspace();
        if (!stored)
            return failure(stored.error().message + std::string(leftAsItIs));
        Workspace updated = update(*stored);
        if (updated == *stored && (holdsOne || updated.roots.empty()))
            return updated;
        const std::string text = jsonText(workspaceJson(updated, relative), JsonDialect::Strict, true) + "\n";
        if (text.size() > workspaceBytes)
            return failure(path + ": the workspace is too large to be opened again, so it was not saved");
        const Result<bool> replaced = Storage::local().replaceIfUnchanged(absolutePath(path), info.version, text);
        if (!replaced || *replaced)
            return replaced.map([&](bool) { return updated; });
    }
    return failure(path + ": another program keeps changing it");
}

Result<void> saveWorkspace(const Workspace& workspace, const std::string& path)
{
    return updateWorkspace(path, [&](const Workspace&) { return workspace; }).map([](const Workspace&) {});
}

Result<void> saveWithTheirNotes(const Workspace& workspace, const NoteRecords& newest, const std::string& path)
{
    const auto update = [&](const Workspace& stored) {
        Workspace merged = workspace;
        NoteRecords known;
        std::ranges::copy_if(newest, std::inserter(known, known.end()),
                             [&](const auto& record) { return stored.notes.contains(record.first); });
        merged.notes = mergedRecords(mergedRecords(workspace.notes, known), stored.notes);
        return merged;
    };
    return updateWorkspace(path, update).map([](const Workspace&) {});
}

} // namespace stepwatch
