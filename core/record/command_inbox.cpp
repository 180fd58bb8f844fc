#include "stepwatch/record/command_inbox.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace stepwatch {
namespace {

constexpr std::size_t mostListed = 4096;
constexpr std::size_t mostTakenAtOnce = 256;
constexpr double tornPatienceSeconds = 0.5;

struct CommandListing {
    std::set<std::pair<std::int64_t, std::string>> names; ///< Pairs of a sequence number and a file name.
    bool isCutShort = false;
    bool exists = false;
};

CommandListing listCommands(const std::string& folder)
{
    CommandListing listing;
    std::error_code error;
    std::filesystem::directory_iterator entry(folder, error);
    listing.exists = !error;
    for (std::size_t seen = 0; entry != std::filesystem::directory_iterator(); entry.increment(error)) {
        if ((listing.isCutShort = ++seen > mostListed))
            break;
        std::string name = entry->path().filename().string();
        if (const auto turn = folder_layout::leadingNumberOf(name))
            listing.names.emplace(*turn, std::move(name));
    }
    return listing;
}

Result<Json> readCommandFile(const std::string& path)
{
    if (std::error_code ignored; !std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored)))
        return failure("it is not a plain file");
    return readWholeFile(Storage::local(), path, limits::commandBytes).and_then([](const FileBytes& file) {
        return parseJson(file.bytes);
    });
}

ReceivedCommand commandFrom(const std::string& name, const Result<Json>& file)
{
    ReceivedCommand received{{name.substr(0, name.rfind('.')), {}}};
    const Result<Command> command = file.and_then([&](const Json& object) {
        received.record.by = excerpt(textMember(object, "by"));
        received.launch = textMember(object, "launch");
        received.heartbeat = integerMember(object, "heartbeat");
        return checkFormatVersion(object, folder_layout::commandVersion).and_then([&] { return Command::in(object); });
    });
    if (command) {
        received.record.command = {command->name.substr(0, limits::commandNameBytes + 1), command->value};
    } else {
        received.record.state = CommandState::Refused;
        received.record.reason = name + ": " + command.error().message;
    }
    return received;
}

} // namespace

Result<std::vector<ReceivedCommand>> CommandInbox::collect(const std::string& saveFolder, double now)
{
    const std::string folder = joinPath(saveFolder, folder_layout::commandsFolder);
    const CommandListing first = listCommands(folder);
    if (first.names.empty() && first.exists)
        return {};
    const Result<OpenFolder> opened = makeHiddenSubfolder(saveFolder, folder_layout::commandsFolder);
    if (!opened)
        return failure(opened.error());
    if (first.names.empty())
        return {};
    // A listing may miss a file that is created meanwhile, yet show a later one. The next listing has all earlier
    // files.
    const CommandListing listing = listCommands(folder);
    const bool hasWaited = m_doubtingSince && now - *m_doubtingSince >= tornPatienceSeconds;
    std::vector<ReceivedCommand> received;
    for (const auto& entry : listing.names) {
        const std::string& name = entry.second;
        if (received.size() == mostTakenAtOnce || (!listing.isCutShort && entry > *first.names.rbegin()))
            return received;
        if (m_stuck.contains(name))
            continue;
        const std::string path = joinPath(folder, name);
        const Result<Json> file =
            listing.isCutShort ? failure("the folder is flooded, so no order can be told") : readCommandFile(path);
        if (!file && !listing.isCutShort && !hasWaited) {
            m_doubtingSince = m_doubtingSince.value_or(now);
            return received;
        }
        const bool isRemoved = ::unlinkat(opened->get(), name.c_str(), 0) == 0;
        const std::error_code error(errno, std::generic_category());
        if (isRemoved)
            received.push_back(commandFrom(name, file));
        else if (error.value() != ENOENT && m_stuck.size() < mostListed && m_stuck.insert(name).second)
            received.push_back(commandFrom(name, failure("the recorder cannot remove it: " + error.message())));
    }
    m_doubtingSince.reset();
    return received;
}

} // namespace stepwatch
