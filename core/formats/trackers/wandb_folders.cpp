#include "stepwatch/formats/trackers/wandb_folders.h"

#include "stepwatch/base/text/numbers.h"

#include <map>

namespace stepwatch {
namespace {

using Launches = std::map<std::string, std::vector<std::string>>;

std::string_view idOfLaunch(std::string_view name)
{
    skipPrefix(name, "offline-");
    const std::size_t dash = skipPrefix(name, "run-") ? name.find('-') : std::string_view::npos;
    return dash == std::string_view::npos || contains(name, "/") ? std::string_view() : name.substr(dash + 1);
}

bool hasRecordFile(const Storage& storage, const std::string& launch, const std::string& id)
{
    return storage.stat(joinPath(launch, "run-" + id + ".wandb")).value_or(FileInfo{}).kind == FileKind::File;
}

Launches launchesIn(const Storage& storage, const std::string& folder, std::span<const FolderEntry> listing)
{
    Launches launches;
    for (const FolderEntry& entry : listing) {
        std::string id(idOfLaunch(entry.name));
        if (id.empty() || entry.kind != FileKind::Folder)
            continue;
        // W&B adds `-1` to the folder of a launch that began in the same second as the one before.
        const std::size_t dash = id.rfind('-');
        if (dash != std::string::npos && parseInteger(id.substr(dash + 1)) &&
            hasRecordFile(storage, joinPath(folder, entry.name), id.substr(0, dash)))
            id.resize(dash);
        launches[id].push_back(entry.name);
    }
    return launches;
}

void addOnlyRun(const Storage& storage, const std::string& wandbFolder, std::vector<std::string>& helpers)
{
    // With several ids it is a project's folder, and each is a run of its own.
    const Launches launches =
        launchesIn(storage, wandbFolder, storage.listNames(wandbFolder).value_or(std::vector<FolderEntry>()));
    if (launches.size() != 1)
        return;
    const auto& [id, names] = *launches.begin();
    for (const std::string& name : names) {
        if (hasRecordFile(storage, joinPath(wandbFolder, name), id))
            helpers.insert(helpers.end(), {"wandb", "wandb/" + name});
    }
}

/// A tool that copies a folder without its links leaves `latest-run` as a folder.
bool isCopyOfLaunch(const Storage& storage, const std::string& latest, const Launches& launches)
{
    for (const FolderEntry& entry : storage.listNames(latest).value_or(std::vector<FolderEntry>())) {
        if (std::string_view name = entry.name; skipPrefix(name, "run-") && name.ends_with(".wandb"))
            return launches.contains(std::string(name.substr(0, name.size() - 6)));
    }
    return !launches.empty();
}

} // namespace

std::vector<std::string> wandbHelperFolders(const Storage& storage, const std::string& folder,
                                            std::span<const FolderEntry> listing)
{
    std::vector<std::string> helpers;
    const Launches launches = launchesIn(storage, folder, listing);
    for (const FolderEntry& entry : listing) {
        if (entry.kind == FileKind::File && entry.name.ends_with(".wandb"))
            helpers.insert(helpers.end(), {"files", "logs", "tmp"});
        else if (entry.kind == FileKind::Folder && entry.name == "wandb")
            addOnlyRun(storage, joinPath(folder, entry.name), helpers);
        else if (entry.name == "latest-run" && !entry.isLink &&
                 isCopyOfLaunch(storage, joinPath(folder, entry.name), launches))
            helpers.push_back(entry.name);
    }
    for (const auto& [id, names] : launches) {
        for (const std::string& name : names) {
            if (names.size() > 1 && hasRecordFile(storage, joinPath(folder, name), id))
                helpers.push_back(name);
        }
    }
    return helpers;
}

std::string_view wandbIdOfLaunchFile(std::string_view name)
{
    const std::string_view ofFolder = idOfLaunch(folderOf(name));
    std::string_view file = fileNameOf(name);
    return !ofFolder.empty() && skipPrefix(file, "run-") && file.ends_with(".wandb") ? file.substr(0, file.size() - 6)
                                                                                     : ofFolder;
}

} // namespace stepwatch
