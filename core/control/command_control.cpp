#include "stepwatch/control/command_control.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>

#include <pwd.h>
#include <unistd.h>

namespace stepwatch {
namespace {

std::string userAndHost()
{
    std::array<char, 4096> room{};
    passwd entry{};
    passwd* user = nullptr;
    ::getpwuid_r(::getuid(), &entry, room.data(), room.size(), &user);
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    return fmt::format("{}@{}", user != nullptr ? user->pw_name : std::to_string(::getuid()), host.data());
}

/// The next command's sequence number: after all pending commands, so that their order needs no clock.
std::int64_t nextTurnIn(const Storage& storage, const std::string& commands)
{
    constexpr std::int64_t highest = 1'000'000'000'000;
    std::int64_t last = 0;
    for (const FolderEntry& entry : storage.listNames(commands).value_or(std::vector<FolderEntry>()))
        last = std::clamp(folder_layout::leadingNumberOf(entry.name).value_or(0), last, highest);
    return last + 1;
}

} // namespace

std::string uniqueWord()
{
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

CommandRecord SentCommand::seenIn(const RecorderStatus* status) const
{
    if (status == nullptr || launch.empty())
        return record;
    if (const CommandRecord* const answer = status->steering.record(record.id))
        return *answer;
    CommandRecord unanswered = record;
    if (record.state == CommandState::Pending && (status->ended || status->steering.launch != launch)) {
        unanswered.state = CommandState::Expired;
        unanswered.reason = status->steering.launch == launch ? "the run ended before it was taken"
                                                              : "the launch that it was meant for has gone";
    }
    return unanswered;
}

Result<void> checkTakesCommands(const RecorderStatus* status, const Storage& storage)
{
    if (status == nullptr)
        return failure("no Stepwatch recorder writes this folder");
    if (storage.isBucket())
        return failure("a recorder cannot see a command in a bucket; send it to the folder that its trainer writes to");
    if (status->ended)
        return failure("the run has ended");
    if (!status->steering.isDeclared())
        return status->steering.check({});
    return {};
}

Result<SentCommand> sendCommand(const Location& folder, const Command& command, std::string_view launch)
{
    Storage& storage = folder.storage();
    const auto read = readSettledStatus(storage, folder.path());
    if (!read)
        return failure(read.error());
    const RecorderStatus* const status = *read ? &**read : nullptr;
    const Result<void> allowed = checkTakesCommands(status, storage).and_then([&] {
        return launch.empty() || launch == status->steering.launch ? status->steering.check(command)
                                                                   : failure("the trainer has been restarted since");
    });
    if (!allowed)
        return SentCommand::refused(command, allowed.error().message);
    const std::string commands = joinPath(folder.path(), folder_layout::commandsFolder);
    CommandRecord record{fmt::format("{}-{}", nextTurnIn(storage, commands), uniqueWord()), command, userAndHost()};
    Json file{{"version", folder_layout::commandVersion},
              {"launch", status->steering.launch},
              {"heartbeat", status->heartbeat},
              {"by", record.by}};
    command.addTo(file);
    return storage
        .replaceIfUnchanged(joinPath(commands, record.id + ".json"), 0, jsonText(file, JsonDialect::Strict) + "\n")
        .map([&](bool) {
            return SentCommand{std::move(record), status->steering.launch};
        });
}

} // namespace stepwatch
