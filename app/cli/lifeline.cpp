#include "app/cli/lifeline.h"

#include "app/cli/commands.h"
#include "stepwatch/storage/remote/transport.h"

#include <csignal>
#include <thread>

#include <pthread.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

void endWithTransports(int signal)
{
    Transport::terminateAll();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void awaitEndOfInput()
{
    for (char byte = 0; ::read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    // A command that handles the signal itself gets some time to end in good order.
    ::kill(::getpid(), SIGTERM);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    Transport::terminateAll();
    std::_Exit(Failed);
}

} // namespace

void endWithInput()
{
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        // Under nohup, or in the background, the caller ignores these, and so goes on waiting for the answer.
        if (std::signal(signal, endWithTransports) == SIG_IGN && signal != SIGTERM)
            std::signal(signal, SIG_IGN);
    }
    // The thread blocks every signal, so that it takes none from a command that waits for them.
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread(awaitEndOfInput).detach();
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

} // namespace stepwatch::cli
