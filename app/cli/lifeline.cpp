#include "app/cli/lifeline.h"

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/storage/remote/transport.h"

#include <array>
#include <csignal>
#include <thread>

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

/// A handler can take no lock, so it passes its signal's number to the thread through this pipe.
std::array<int, 2> endingSignals{-1, -1};

void passOnEndingSignal(int signal)
{
    const int error = errno;
    const char number = static_cast<char>(signal);
    writeFully(endingSignals[1], {&number, 1});
    errno = error;
}

void awaitEnd()
{
    std::array<pollfd, 2> watched{{{endingSignals[0], POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
    unsigned char byte = 0;
    while (::poll(watched.data(), watched.size(), -1) < 0 ||
           (watched[0].revents == 0 && ::read(STDIN_FILENO, &byte, 1) > 0)) {
    }
    if (watched[0].revents == 0) {
        // A command that handles the signal itself gets some time to end in good order.
        constexpr int patienceMilliseconds = 1000;
        ::kill(::getpid(), SIGTERM);
        ::poll(watched.data(), 1, patienceMilliseconds);
    }
    const int signal = watched[0].revents != 0 && ::read(endingSignals[0], &byte, 1) == 1 ? byte : SIGTERM;
    Transport::terminateAll();
    sigset_t none;
    sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

} // namespace

void endWithInput()
{
    if (!platform::openPipe(endingSignals))
        return;
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        // Under nohup, or in the background, the caller ignores these, and so goes on waiting for the answer.
        if (std::signal(signal, passOnEndingSignal) == SIG_IGN && signal != SIGTERM)
            std::signal(signal, SIG_IGN);
    }
    // The thread blocks every signal, so that it takes none from a command that waits for them.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread(awaitEnd).detach();
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace stepwatch::cli
