#pragma once

#include <csignal>
#include <string>

namespace stepwatch::cli {

/// Makes a closed or broken standard stream harmless, and starts catching the signals that ask for a stop.
/// Call it before any file is opened.
void guardStandardStreams();

/// The stop signal that has arrived since the last call, or zero.
int takeStopSignal();

/// Installs a handler, which a child does not inherit, unlike SIG_IGN. A signal that is ignored, as under nohup, stays
/// so.
void catchUnlessIgnored(int signal, void (*handler)(int, siginfo_t*, void*));

/// Ends the process by `signal`. A shell tells that from an exit status, for instance to leave a loop on Ctrl-C.
int dieOf(int signal);

std::string signalReason(int signal);

/// Tells a signal that was sent to this process alone from one that was sent to its whole process group or job, as by
/// `kill %1`, `timeout` or Slurm. It keeps an idle `cat` as a child, which dies of the second kind.
namespace signal_witness {

/// Starts the witness unless it is there. If that fails, every signal counts as sent to this process alone.
void keepAlive();

/// Whether `signal`, which has just arrived, reached the witness too. For use in a signal handler.
bool alsoGot(int signal);

} // namespace signal_witness

/// Blocks signals for as long as it lives.
class HeldSignals {
public:
    HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals();

    const sigset_t& maskBefore() const { return m_before; }

private:
    sigset_t m_before{};
};

} // namespace stepwatch::cli
