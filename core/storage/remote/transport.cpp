#include "stepwatch/storage/remote/transport.h"

#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/environment.h"
#include "stepwatch/storage/remote/aws_config.h"
#include "stepwatch/storage/remote/prompts.h"

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace stepwatch {
namespace {

struct RunningTransports {
    std::mutex mutex; ///< Is held while one starts, so that `terminateAll` misses none.
    std::set<pid_t> targets;
    bool areTerminated = false;

    /// Never destroyed, since a thread may use it while the program exits.
    static RunningTransports& instance()
    {
        static auto* const running = new RunningTransports;
        return *running;
    }

    void forget(pid_t target)
    {
        const std::scoped_lock lock(mutex);
        targets.erase(target);
    }
};

void terminateTransport(pid_t target)
{
    // A stopped process handles SIGTERM only after SIGCONT.
    ::kill(target, SIGTERM);
    ::kill(target, SIGCONT);
}

/// The shell reads only the user's own text. Our words follow as arguments, which it leaves alone.
TransportCommand programOrOverride(const std::string& program)
{
    const char* const override = program == "ssh" ? "STEPWATCH_SSH" : "STEPWATCH_RCLONE";
    const std::string text = environmentVariable(override);
    if (trimmed(text).empty())
        return {program, {program}};
    return {program, {"/bin/sh", "-c", text + " \"$@\"", override}};
}

TransportCommand sshCommand(const Origin& origin, bool mayPrompt)
{
    TransportCommand command = programOrOverride("ssh");
    std::vector<std::string>& words = command.words;
    // What a config sets up for a shell session would open ports, or take the subsystem's place.
    words.insert(words.end(), {"-oClearAllForwardings=yes", "-oForwardX11=no", "-oPermitLocalCommand=no",
                               "-oRemoteCommand=none", "-oRequestTTY=no"});
    // Ending a control master would end the user's other logins too. An existing master is still used.
    words.insert(words.end(), {"-oControlMaster=no", "-oForwardAgent=no"});
    if (!mayPrompt)
        words.emplace_back("-oBatchMode=yes");
    if (origin.port)
        words.insert(words.end(), {"-p", std::to_string(*origin.port)});
    if (!origin.user.empty())
        words.insert(words.end(), {"-l", origin.user});
    words.insert(words.end(), {"-s", "--", origin.name, "sftp"});
    // The ssh for a jump host gets the environment, but none of the options.
    command.mayUseTerminal = mayPrompt && prompts::program().empty();
    if (!command.mayUseTerminal)
        command.variables = {{"SSH_ASKPASS", mayPrompt ? prompts::program() : "false"},
                             {"SSH_ASKPASS_REQUIRE", "force"},
                             {prompts::modeVariable, origin.name}};
    return command;
}

Result<TransportCommand> rcloneCommand(const Origin& origin)
{
    TransportCommand command = programOrOverride("rclone");
    // The final slash keeps rclone from asking whether the prefix is an object.
    const std::string folder = origin.prefix.empty() ? "" : origin.prefix + "/";
    const std::string remote = origin.kind == Origin::Kind::S3 ? ":s3:" + origin.name + folder
                               : origin.kind == Origin::Kind::Gcs
                                   ? ":gcs:" + origin.name + folder
                                   : origin.name + ":" + folder.substr(folder.empty() ? 0 : 1);
    // With checksums, rclone takes an object that is uploaded again during a read for a corrupt one.
    command.words.insert(command.words.end(),
                         {"serve", "sftp", "--stdio", "--read-only", "--dir-cache-time=1s", "--use-server-modtime",
                          "--no-checksum", "--vfs-cache-mode=off", "--low-level-retries=2", "--contimeout=10s",
                          "--ask-password=false", remote});
    const auto setUnlessGiven = [&](const char* name, const std::string& value) {
        if (environmentVariable(name).empty() && !value.empty())
            command.variables[name] = value;
    };
    if (origin.kind == Origin::Kind::S3) {
        // Before 1.68, rclone knows none of AWS's settings for an endpoint, and would send its requests to AWS.
        const Result<std::string> endpoint = configuredS3Endpoint();
        if (!endpoint)
            return failure(endpoint.error());
        const std::string region = environmentVariable("AWS_REGION");
        setUnlessGiven("RCLONE_S3_ENV_AUTH", "true");
        setUnlessGiven("RCLONE_S3_ENDPOINT", *endpoint);
        setUnlessGiven("RCLONE_S3_PROVIDER", endpoint->empty() ? "AWS" : "Other");
        setUnlessGiven("RCLONE_S3_REGION", region.empty() ? environmentVariable("AWS_DEFAULT_REGION") : region);
    } else if (origin.kind == Origin::Kind::Gcs) {
        setUnlessGiven("RCLONE_GCS_ENV_AUTH", "true");
    }
    return command;
}

} // namespace

Result<TransportCommand> transportCommand(const Origin& origin, bool mayPrompt)
{
    return origin.isBucket() ? rcloneCommand(origin) : sshCommand(origin, mayPrompt);
}

TransportCommand versionCommand(const std::string& program)
{
    TransportCommand command = programOrOverride(program);
    command.words.emplace_back(program == "ssh" ? "-V" : "version");
    return command;
}

Result<Transport> Transport::start(const TransportCommand& command)
{
    std::array<int, 2> sockets{-1, -1};
    std::array<int, 2> pipe{-1, -1};
    const bool isWired = platform::openSocketPair(SOCK_STREAM, sockets) && platform::openPipe(pipe);
    Transport transport;
    transport.m_leadsGroup = !command.mayUseTerminal;
    transport.m_socket = Descriptor(sockets[0]);
    transport.m_errors = Descriptor(pipe[0]);
    const Descriptor theirSocket(sockets[1]);
    const Descriptor theirErrors(pipe[1]);
    RunningTransports& running = RunningTransports::instance();
    const std::scoped_lock lock(running.mutex);
    if (running.areTerminated)
        return failure("cannot run " + command.program + ": the program is ending");
    using enum ChildCommand::Isolation;
    const Result<pid_t> child = isWired ? startChild({.words = command.words,
                                                      .variables = command.variables,
                                                      .streams = {sockets[1], sockets[1], pipe[1]},
                                                      .isolation = command.mayUseTerminal ? None : OwnSession})
                                        : failure(systemErrorText());
    if (child) {
        transport.m_process = *child;
        running.targets.insert(transport.signalTarget());
        return transport;
    }
    if (child.error().code != Error::Code::Missing)
        return failure("cannot run " + command.program + ": " + child.error().message);
    return failure(command.program + " is not installed, or not on PATH; on Debian its package is " +
                   (command.program == "ssh" ? "openssh-client" : "rclone"));
}

Transport::Transport(Transport&& other) noexcept
    : m_process(std::exchange(other.m_process, 0)), m_leadsGroup(other.m_leadsGroup),
      m_socket(std::move(other.m_socket)), m_errors(std::move(other.m_errors))
{}

std::optional<int> Transport::exitStatus()
{
    if (int status = 0; m_process > 0 && ::waitpid(m_process, &status, WNOHANG) != 0) {
        m_exitStatus = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        RunningTransports::instance().forget(signalTarget());
        m_process = 0;
    }
    return m_exitStatus;
}

void Transport::terminateAll()
{
    RunningTransports& running = RunningTransports::instance();
    const std::scoped_lock lock(running.mutex);
    running.areTerminated = true;
    std::ranges::for_each(running.targets, terminateTransport);
}

Transport::~Transport()
{
    if (m_process == 0)
        return;
    terminateTransport(signalTarget());
    // Wait briefly, so that ssh can restore the terminal's echo.
    for (int waits = 0; waits < 50 && !exitStatus(); ++waits)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (m_process != 0) {
        ::kill(signalTarget(), SIGKILL);
        RunningTransports::instance().forget(signalTarget());
        ::waitpid(m_process, nullptr, 0);
    }
}

} // namespace stepwatch
