#include "stepwatch/storage/remote/program_versions.h"

#include "stepwatch/storage/environment.h"

#include <fmt/format.h>

#include <array>

#include <poll.h>
#include <re2/re2.h>
#include <sys/socket.h>

namespace stepwatch {
namespace {

using ProgramVersion = std::pair<int, int>;

/// The program's version; nullopt if it prints none, or is another implementation.
std::optional<ProgramVersion> versionOfProgram(const std::string& program)
{
    Result<Transport> child = Transport::start(versionCommand(program));
    if (!child)
        return std::nullopt;
    const Descriptor socket = child->takeSocket();
    ::shutdown(socket.get(), SHUT_WR);
    // ssh prints its version on standard error.
    pollfd output{program == "ssh" ? child->errors().get() : socket.get(), POLLIN, 0};
    std::string text;
    std::array<char, 1024> bytes{};
    while (text.size() < 4 * bytes.size() && ::poll(&output, 1, 5000) > 0) {
        const ssize_t count = ::read(output.fd, bytes.data(), bytes.size());
        if (count <= 0)
            break;
        text.append(bytes.data(), static_cast<std::size_t>(count));
    }
    ProgramVersion version;
    if (!RE2::PartialMatch(text, R"((?:OpenSSH_|rclone v)(\d+)\.(\d+))", &version.first, &version.second))
        return std::nullopt;
    return version;
}

} // namespace

std::optional<std::string> newerVersionNeeded(const TransportCommand& command, bool wasRefused)
{
    const std::optional<ProgramVersion> version = versionOfProgram(command.program);
    if (!version)
        return std::nullopt;
    const bool isSsh = command.program == "ssh";
    const std::string found =
        fmt::format("this is {} {}.{}", isSsh ? "OpenSSH" : "rclone", version->first, version->second);
    // These versions introduced rclone's --stdio, ssh's RemoteCommand, and SSH_ASKPASS_REQUIRE.
    if (!isSsh && *version < ProgramVersion{1, 56})
        return found + ", and Stepwatch needs 1.56 or newer";
    if (isSsh && *version < ProgramVersion{7, 6})
        return found + ", and Stepwatch needs 7.6 or newer";
    if (isSsh && *version < ProgramVersion{8, 4} && wasRefused && !command.mayUseTerminal &&
        environmentVariable("DISPLAY").empty())
        return found + ", and without an X display it takes 8.4 or newer to ask for a password in a dialog";
    return std::nullopt;
}

} // namespace stepwatch
