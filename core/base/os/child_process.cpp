#include "stepwatch/base/os/child_process.h"

#include "stepwatch/base/os/platform.h"

#include <cstring>
#include <system_error>

#include <spawn.h>
#include <unistd.h>

namespace stepwatch {
namespace {

std::vector<char*> nullTerminated(std::vector<std::string>& texts)
{
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

Result<pid_t> startChild(ChildCommand command)
{
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!command.variables.contains(std::string(*entry, std::strcspn(*entry, "="))))
            variables.emplace_back(*entry);
    }
    for (const auto& [name, value] : command.variables)
        variables.emplace_back(name).append("=").append(value);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (command.streams.at(stream) != ChildCommand::inherited)
            ::posix_spawn_file_actions_adddup2(&actions, command.streams.at(stream), stream);
    }
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    int flags = command.isolation == ChildCommand::Isolation::OwnSession ? POSIX_SPAWN_SETSID
                : command.isolation == ChildCommand::Isolation::OwnGroup ? POSIX_SPAWN_SETPGROUP
                                                                         : 0;
    if (command.blockedSignals) {
        flags |= POSIX_SPAWN_SETSIGMASK;
        ::posix_spawnattr_setsigmask(&attributes, &*command.blockedSignals);
    }
    ::posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

    pid_t child = 0;
    const int error = ::posix_spawnp(&child, command.words.at(0).c_str(), &actions, &attributes,
                                     nullTerminated(command.words).data(), nullTerminated(variables).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error == 0)
        return child;
    return failure(std::generic_category().message(error), error == ENOENT ? Error::Code::Missing : Error::Code::Other);
}

} // namespace stepwatch
