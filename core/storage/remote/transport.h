#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/storage/remote/address.h"

#include <map>
#include <vector>

namespace stepwatch {

struct TransportCommand {
    std::string program; ///< Its name, for messages.
    std::vector<std::string> words;
    std::map<std::string, std::string> variables = {}; ///< Beside this process's own, and in place of them.
    /// Otherwise it gets a session of its own, so that it has no terminal to ask on, and all of it can be ended.
    bool mayUseTerminal = false;
};

/// The user's own ssh or rclone, told to speak SFTP on its standard streams. Unless `mayPrompt`, it asks nobody
/// anything. Fails if it cannot be told where a bucket is.
Result<TransportCommand> transportCommand(const Origin& origin, bool mayPrompt);

/// Has `program`, which is `ssh` or `rclone`, print its version and end.
TransportCommand versionCommand(const std::string& program);

/// That command, running.
class Transport {
public:
    static Result<Transport> start(const TransportCommand& command);

    Transport(Transport&& other) noexcept;
    Transport& operator=(Transport&&) = delete;
    ~Transport();

    /// Its standard input and output.
    Descriptor takeSocket() { return std::move(m_socket); }

    Descriptor& errors() { return m_errors; }

    /// As a shell gives it. Nothing while it runs.
    std::optional<int> exitStatus();

private:
    Transport() = default;

    void signal(int number) const;

    pid_t m_process = 0;
    bool m_leadsGroup = false;
    Descriptor m_socket;
    Descriptor m_errors;
    std::optional<int> m_exitStatus;
};

} // namespace stepwatch
