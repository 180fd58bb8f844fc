#include "app/cli/record/trainer_process.h"

#include "app/cli/record/pipe_reader.h"
#include "app/cli/record/relay.h"
#include "app/cli/record/signals.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/machine/control_group.h"
#include "stepwatch/record/save_folder_writer.h"

#include <fmt/format.h>

#include <atomic>

#include <fcntl.h>
#include <sys/wait.h>
#include <termios.h>

namespace stepwatch::cli {
namespace {

std::atomic<pid_t> recordedChild = 0;

void forwardSignal(int signal, siginfo_t* origin, void*)
{
    // A key such as Ctrl-C, and a signal for the whole job, reach the command by themselves. Many trainers take a
    // second signal as "quit without saving".
    const bool typed = (signal == SIGINT || signal == SIGQUIT) && platform::sentByTerminal(*origin);
    const int savedErrno = errno;
    const bool isForJob = signal != SIGWINCH && signal_witness::alsoGot(signal);
    if (const pid_t child = recordedChild; child > 0 && !typed && !(isForJob && ::getpgid(child) == ::getpgrp()))
        ::kill(child, signal);
    errno = savedErrno;
}

/// If nobody reads our output any more, the bytes are discarded and recording continues.
void passOn(int target, std::string_view bytes)
{
    while (true) {
        bytes.remove_prefix(writeFully(target, bytes));
        if (bytes.empty() || errno != EAGAIN)
            return;
        pollfd writable{target, POLLOUT, 0};
        ::poll(&writable, 1, -1);
    }
}

/// The pseudo-terminal that stands for each of our standard output and error; -1 where there is none.
std::array<std::atomic<int>, 2> pseudoTerminals{-1, -1};

void copyTerminalSizes()
{
    for (const int stream : {0, 1}) {
        if (winsize size{}; pseudoTerminals[stream] >= 0 && ::ioctl(STDOUT_FILENO + stream, TIOCGWINSZ, &size) == 0)
            ::ioctl(pseudoTerminals[stream], TIOCSWINSZ, &size);
    }
}

void followTerminalSize(int signal, siginfo_t* origin, void* context)
{
    const int savedErrno = errno;
    copyTerminalSizes();
    errno = savedErrno;
    // The command had the signal from the terminal too, but may have asked for the size before it was copied.
    forwardSignal(signal, origin, context);
}

/// The command only writes to it. The real terminal stays its input and its controlling terminal, so keys such as
/// Ctrl-C and Ctrl-Z need no forwarding.
bool openPseudoTerminal(Descriptor& ours, Descriptor& theirs)
{
    ours = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY));
    const bool isReady = ours && ::fcntl(ours.get(), F_SETFD, FD_CLOEXEC) == 0 && ::grantpt(ours.get()) == 0 &&
                         ::unlockpt(ours.get()) == 0;
    const char* const name = isReady ? ::ptsname(ours.get()) : nullptr;
    theirs = Descriptor(name != nullptr ? ::open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1);
    termios modes{};
    if (::tcgetattr(theirs.get(), &modes) != 0)
        return false;
    // The real terminal translates the line ends.
    modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
    return ::tcsetattr(theirs.get(), TCSANOW, &modes) == 0;
}

bool streamsShareFile()
{
    struct stat output {};

    struct stat error {};

    return ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &error) == 0 &&
           output.st_dev == error.st_dev && output.st_ino == error.st_ino;
}

/// Returns the ends from which its standard output and standard error are read. If they are one stream, it is
/// read from the first, which keeps their order.
Result<std::array<Descriptor, 2>> spawnTrainer(const TrainerCommand& trainer)
{
    std::array<Descriptor, 2> readEnds;
    std::array<Descriptor, 2> writeEnds;
    for (const int i : {0, 1}) {
        if (i == 1 && trainer.mirrorsStreams && streamsShareFile())
            break;
        if (trainer.mirrorsStreams && ::isatty(STDOUT_FILENO + i) != 0 &&
            openPseudoTerminal(readEnds[i], writeEnds[i])) {
            pseudoTerminals[i] = readEnds[i].get();
            catchUnlessIgnored(SIGWINCH, followTerminalSize);
            continue;
        }
        std::array<int, 2> ends{};
        if (!platform::openPipe(ends))
            return failure(systemErrorText());
        readEnds[i] = Descriptor(ends[0]);
        writeEnds[i] = Descriptor(ends[1]);
        platform::enlargePipe(ends[0]);
    }
    copyTerminalSizes();
    ChildCommand command{
        .words = trainer.words,
        .variables = trainer.variables,
        .streams = {ChildCommand::inherited, writeEnds[0].get(), writeEnds[writeEnds[1] ? 1 : 0].get()}};
    // Python holds back what it prints into a pipe, and loses it in a crash.
    if (std::getenv("PYTHONUNBUFFERED") == nullptr)
        command.variables["PYTHONUNBUFFERED"] = "1";

    // Signals wait until there is a process to hand them to.
    const HeldSignals held;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
        catchUnlessIgnored(signal, forwardSignal);
    command.blockedSignals = held.maskBefore();
    const Result<pid_t> child = startChild(std::move(command));
    if (!child)
        return failure(child.error());
    recordedChild = *child;
    signal_witness::keepAlive();
    return readEnds;
}

/// The command's exit ends the run, even if a worker that it left behind still holds the pipes.
int passOnUntilExit(std::array<PipeReader, 2>& streams, Relay& relay)
{
    const auto isBusy = [&] { return streams[0].isOpen() || streams[1].isOpen() || relay.isBehind(); };
    int status = 0;
    while (::waitpid(recordedChild, &status, isBusy() ? WNOHANG : 0) == 0) {
        signal_witness::keepAlive();
        std::array requests{streams[0].request(), streams[1].request(), relay.request()};
        ::poll(requests.data(), requests.size(), PipeReader::pollMilliseconds);
        relay.serve(requests[2]);
        for (std::size_t i = 0; i < streams.size(); ++i) {
            if (requests[i].revents != 0)
                streams[i].readOnce();
        }
    }
    recordedChild = 0;
    for (PipeReader& stream : streams)
        stream.drain();
    return status;
}

/// For the two slips that come from typing a command as a shell would take it.
std::string hintForProgram(const std::string& word)
{
    if (contains(word, "=") && !contains(word.substr(0, word.find('=')), "/"))
        return "; set a variable before stepwatch, or after `-- env`";
    return word.ends_with(".py") ? "; put python before a script" : "";
}

void endAsCommandDid(Recorder& recorder, const RecordLines& lines, int status, const machine::OomWatch& oomWatch)
{
    const CommandEnding ending = CommandEnding::of(status);
    const Outcome outcome = ending.outcome;
    const std::optional<ControlLines::Finish>& finish = lines.control().finish();
    std::string reason = finish && !finish->reason.empty() ? finish->reason : ending.reason;
    if (outcome == Outcome::Crashed)
        reason = oomWatch.explain(reason);
    if (finish && finish->asked)
        recorder.end(outcome, reason);
    else
        endUnasked(recorder, outcome, reason);
}

} // namespace

CommandEnding CommandEnding::of(int waitStatus)
{
    const bool killed = WIFSIGNALED(waitStatus);
    const int code = killed ? 128 + WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
    if (code == 0)
        return {};
    const bool askedToStop = code == 128 + SIGINT || code == 128 + SIGTERM || code == 128 + SIGHUP;
    return {askedToStop ? Outcome::Stopped : Outcome::Crashed,
            killed ? signalReason(WTERMSIG(waitStatus)) : fmt::format("exit status {}", code)};
}

int runTrainer(const TrainerCommand& command, const std::function<void(int input)>& record)
{
    std::signal(SIGCHLD, SIG_DFL);
    auto pipes = spawnTrainer(command);
    if (!pipes) {
        const int status = pipes.error().code == Error::Code::Missing ? 127 : 126;
        const std::string message = command.words.front() + ": cannot run: " + pipes.error().message;
        printError(message + hintForProgram(command.words.front()));
        Relay relay(record);
        relay.start();
        relay.close({RelayedMessage::Kind::NeverRan, 0, message.substr(0, PipeReader::pieceBytes)});
        return status;
    }
    if (const int early = takeStopSignal(); early != 0)
        ::kill(recordedChild, early);
    std::function<void(int)> recordAlone;
    Relay relay([&](int input) { recordAlone(input); });
    const auto readerOf = [&](std::size_t stream, int target) {
        return PipeReader(std::move(pipes->at(stream)), [&relay, stream, target](std::string_view bytes) {
            passOn(target, bytes);
            relay.send(stream, bytes);
        });
    };
    std::array streams{readerOf(0, STDOUT_FILENO), readerOf(1, STDERR_FILENO)};
    // A second reader would let the pipes fill, and not break, if this process were killed.
    recordAlone = [&](int input) {
        std::ranges::for_each(streams, &PipeReader::close);
        record(input);
    };
    relay.start();
    const int status = passOnUntilExit(streams, relay);
    relay.close({RelayedMessage::Kind::Exit, 0, std::to_string(status)});
    return WIFSIGNALED(status) ? dieOf(WTERMSIG(status)) : WEXITSTATUS(status);
}

void recordRelayed(Recorder& recorder, RecordLines& lines, int input)
{
    using Kind = RelayedMessage::Kind;
    machine::OomWatch oomWatch;
    std::optional<RelayedMessage> message = Relay::receive(input);
    for (; message && (message->kind == Kind::Bytes || message->kind == Kind::Gap); message = Relay::receive(input)) {
        oomWatch.poll();
        if (message->kind == Kind::Bytes)
            lines.feed(message->stream, message->text);
        else
            lines.skip(message->stream, parseInteger(message->text).value_or(0));
    }
    if (!message) {
        // Drop the unfinished lines, which may end in half a number.
        lines.skip(0, 0);
        lines.skip(1, 0);
    }
    lines.close();
    if (!message)
        recorder.end(Outcome::Crashed, "stepwatch record was killed, and the command's output with it");
    else if (message->kind == Kind::NeverRan)
        recorder.end(Outcome::Crashed, message->text);
    else
        endAsCommandDid(recorder, lines, static_cast<int>(parseInteger(message->text).value_or(0)), oomWatch);
}

} // namespace stepwatch::cli
