#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/storage/remote/address.h"

#include <map>
#include <vector>

namespace stepwatch {

struct TransportCommand {
    std::string program; ///< The program's name, for messages.
    std::vector<std::string> words;
    std::map<std::string, std::string> variables = {}; ///< Added to this process's environment, overriding it.
    /// If false, the child gets its own session, so that it has no terminal to prompt on and can be killed as a group.
    bool mayUseTerminal = false;
};

/// The command that makes the user's own ssh or rclone speak SFTP on its standard streams. It prompts only if
/// `mayPrompt`. Fails if a bucket's endpoint cannot be determined.
Result<TransportCommand> transportCommand(const Origin& origin, bool mayPrompt);

/// The command that makes `program`, which is `ssh` or `rclone`, print its version and exit.
TransportCommand versionCommand(const std::string& program);

/// The child process that runs a TransportCommand.
class Transport {
public:
    static Result<Transport> start(const TransportCommand& command);

    /// For a program that is about to die: tells the children of all transports to end, and lets no more start.
    static void terminateAll();

    Transport(Transport&& other) noexcept;
    Transport& operator=(Transport&&) = delete;
    ~Transport();

    /// Takes the socket that is the child's standard input and output.
    Descriptor takeSocket() { return std::move(m_socket); }

    Descriptor& errors() { return m_errors; }

    /// The exit status, as a shell reports it; nullopt while the child runs.
    std::optional<int> exitStatus();

private:
    Transport() = default;

    /// What `kill` takes for the child, or for its whole group if it leads one.
    pid_t signalTarget() const { return m_leadsGroup ? -m_process : m_process; }

    pid_t m_process = 0;
    bool m_leadsGroup = false;
    Descriptor m_socket;
    Descriptor m_errors;
    std::optional<int> m_exitStatus;
};

} // namespace stepwatch
