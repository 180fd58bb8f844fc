#include "app/cli/record/signals.h"

#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

std::atomic<int> stopSignal = 0;

/// Outside a signal handler, it is changed only while signals are held.
struct Witness {
    std::atomic<bool> isDue = true;
    std::atomic<pid_t> process = 0;
    std::atomic<int> socket = -1;
    std::atomic<int> diedOf = 0;
    std::atomic<std::chrono::steady_clock::time_point> diedAt;
} witness;

/// A witness with a fatal signal pending cannot echo, so the answer does not depend on when it is scheduled.
bool hasWitnessDied()
{
    // A scheduler signals the processes of a job one after another.
    ::poll(nullptr, 0, 20);
    char byte = 0;
    pollfd answer{witness.socket, POLLIN, 0};
    return ::write(answer.fd, &byte, 1) != 1 || (::poll(&answer, 1, 2000) == 1 && ::read(answer.fd, &byte, 1) != 1);
}

} // namespace

void signal_witness::keepAlive()
{
    if (!witness.isDue.exchange(false))
        return;
    const HeldSignals held;
    std::array<int, 2> ends{};
    if (!platform::openSocketPair(SOCK_STREAM, ends))
        return;
    const Descriptor theirs(ends[1]);
    // SIGQUIT would make it leave a core file.
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGQUIT);
    witness.process =
        startChild({.words = {"cat"}, .streams = {ends[1], ends[1], ends[1]}, .blockedSignals = blocked}).value_or(0);
    witness.socket = ends[0];
}

bool signal_witness::alsoGot(int signal)
{
    if (int status = 0; witness.process > 0 && hasWitnessDied()) {
        ::waitpid(witness.process.exchange(0), &status, 0);
        ::close(witness.socket.exchange(-1));
        witness.diedOf = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        witness.diedAt = std::chrono::steady_clock::now();
        witness.isDue = true;
    }
    // `timeout` signals its child and then the group, so a repeat at once is the same signal.
    return witness.diedOf == signal &&
           std::chrono::steady_clock::now() - witness.diedAt.load() < std::chrono::milliseconds(100);
}

void catchUnlessIgnored(int signal, void (*handler)(int, siginfo_t*, void*))
{
    struct sigaction action = {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
        return;
    action.sa_sigaction = handler;
    sigfillset(&action.sa_mask);
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(signal, &action, nullptr);
}

void guardStandardStreams()
{
    // Fill closed standard streams, or the journal could get the descriptor of standard error and receive the warnings.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(stream, F_GETFD) < 0)
            ::open("/dev/null", O_RDWR);
    }
    for (const int signal : {SIGPIPE, SIGXFSZ})
        catchUnlessIgnored(signal, [](int, siginfo_t*, void*) {});
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        catchUnlessIgnored(signal, [](int caught, siginfo_t*, void*) { stopSignal = caught; });
}

int takeStopSignal()
{
    return stopSignal.exchange(0);
}

int dieOf(int signal)
{
    const rlimit noCore{0, 0};
    ::setrlimit(RLIMIT_CORE, &noCore);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return 128 + signal;
}

std::string signalReason(int signal)
{
    return fmt::format("signal {} ({})", signal, ::strsignal(signal));
}

HeldSignals::HeldSignals()
{
    sigset_t all;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &m_before);
}

HeldSignals::~HeldSignals()
{
    const int savedErrno = errno;
    ::pthread_sigmask(SIG_SETMASK, &m_before, nullptr);
    errno = savedErrno;
}

} // namespace stepwatch::cli
