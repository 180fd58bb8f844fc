#include "app/cli/record/signals.h"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

std::atomic<int> stopSignal = 0;

} // namespace

void catchUnlessIgnored(int signal, void (*handler)(int, siginfo_t*, void*))
{
    struct sigaction action = {};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
        return;
    action.sa_sigaction = handler;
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
