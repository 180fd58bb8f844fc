#include "tests/support/remote_host.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <ranges>

#include <spawn.h>
#include <sys/wait.h>

namespace stepwatch::testing {
namespace {

/// Not by QProcess, after whose clone ThreadSanitizer takes the parent for the child and stops checking it.
void makeKey(const std::string& path)
{
    const std::array<const char*, 9> words{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path.c_str(), nullptr};
    pid_t process = 0;
    int status = 0;
    if (::posix_spawnp(&process, words[0], nullptr, nullptr, const_cast<char**>(words.data()), environ) != 0 ||
        ::waitpid(process, &status, 0) != process || status != 0)
        qFatal("ssh-keygen does not run; ./dev test installs it");
}

std::string commandLineOf(std::string_view process)
{
    std::string words;
    std::getline(std::ifstream(fmt::format("/proc/{}/cmdline", process)), words);
    return words;
}

} // namespace

RemoteHost::RemoteHost()
{
    // sshd wants it when it runs as root.
    std::error_code ignored;
    std::filesystem::create_directory("/run/sshd", ignored);
    makeKey(setup.path("key"));
    makeKey(setup.path("host_key"));
    setup.write("known_hosts", "cluster " + setup.read("host_key.pub"));
    setup.write("rclone.conf", "[store]\ntype = alias\nremote = " + bucket.path() + "\n");
    setup.write("ssh", fmt::format("[ \"$1\" = -V ] && exec ssh -V\n"
                                   "echo \"$*\" >> {0}/logins; echo $$ >> {0}/pids\n"
                                   "[ -e {0}/unreachable ] && echo 'ssh: Network is unreachable' >&2 && exit 255\n"
                                   "exec ssh -F {0}/ssh_config \"$@\"\n",
                                   setup.path()));
    configure({});
    setVariable("STEPWATCH_SSH", "exec sh " + setup.path("ssh"));
    setVariable("STEPWATCH_RCLONE", "rclone --config " + setup.path("rclone.conf"));
    setVariable("STEPWATCH_CACHE", setup.path("cache"));
    // Or a test that is run from a terminal would ask its questions there.
    setVariable("SSH_ASKPASS", "false");
    setVariable("SSH_ASKPASS_REQUIRE", "force");
}

RemoteHost::~RemoteHost()
{
    for (const auto& [name, value] : m_variablesBefore | std::views::reverse) {
        if (value.isNull())
            qunsetenv(name);
        else
            qputenv(name, value);
    }
}

void RemoteHost::setVariable(const char* name, const std::string& value)
{
    m_variablesBefore.emplace_back(name, qgetenv(name));
    qputenv(name, QByteArray::fromStdString(value));
}

void RemoteHost::configure(const std::string& client, const std::string& server) const
{
    setup.write("ssh_config", fmt::format("{1}\nProxyCommand /usr/sbin/sshd -i -E {0}/sshd.log -f {0}/sshd_config\n"
                                          "IdentityFile {0}/key\nIdentitiesOnly yes\nIdentityAgent none\n"
                                          "UserKnownHostsFile {0}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
                                          "KexAlgorithms curve25519-sha256\n",
                                          setup.path(), client));
    const std::string sftp =
        contains(server, "Subsystem")
            ? ""
            : fmt::format("Subsystem sftp /usr/lib/openssh/sftp-server -d {} -e -l DEBUG1 2>> {}\n", files.path(),
                          setup.path("sftp.log"));
    // The login shell's start-up files are those of the scratch folder.
    setup.write("sshd_config", fmt::format("{1}\nHostKey {0}/host_key\nAuthorizedKeysFile {0}/key.pub\nStrictModes no\n"
                                           "UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
                                           "SetEnv HOME={0}\n{2}",
                                           setup.path(), server, sftp));
}

void RemoteHost::setReachable(bool isReachable) const
{
    if (isReachable)
        std::filesystem::remove(setup.path("unreachable"));
    else
        setup.write("unreachable", "");
}

void RemoteHost::signalLinks(int signal) const
{
    const std::string pids = setup.read("pids");
    for (const std::string_view line : split(pids, '\n')) {
        // The number of one that has ended may be another process's by now.
        const std::string own = setup.path("ssh_config");
        if (!line.empty() && contains(commandLineOf(line), own))
            ::kill(static_cast<pid_t>(parseInteger(line).value()), signal);
    }
}

std::vector<std::string> RemoteHost::logins() const
{
    const std::string text = setup.read("logins");
    const std::vector<std::string_view> lines = split(text, '\n');
    return {lines.begin(), lines.end() - 1};
}

std::uint64_t RemoteHost::takeBytesSent() const
{
    const std::string log = serverLog();
    setup.write("sftp.log", "");
    std::uint64_t bytes = 0;
    for (const std::string_view line : split(log, '\n')) {
        constexpr std::string_view mark = "sent data len ";
        if (const std::size_t at = line.find(mark); at != std::string_view::npos)
            bytes += static_cast<std::uint64_t>(parseInteger(trimmed(line.substr(at + mark.size()))).value());
    }
    return bytes;
}

} // namespace stepwatch::testing
