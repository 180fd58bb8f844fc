#include "stepwatch/record/provenance/query_runner.h"

#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/record/provenance/bounds.h"

#include <poll.h>
#include <sys/wait.h>

namespace stepwatch {
namespace {

/// Runs its arguments. If its standard input closes first, as it does when this process dies, it kills its process
/// group. The variables that it unsets would turn git to another repository, or change its output.
constexpr const char* querySupervisor = R"(
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_DIFF_OPTS GIT_EXTERNAL_DIFF
exec 3<&0 </dev/null
(read -r line <&3; kill -9 0) >/dev/null 2>&1 &
"$@" 3<&-
status=$?
{ kill -9 $!; wait; } 2>/dev/null
exit $status)";

struct QueryPipe {
    Descriptor readEnd;
    Descriptor writeEnd;

    bool open()
    {
        std::array<int, 2> ends{-1, -1};
        const bool opened = platform::openPipe(ends);
        readEnd = Descriptor(ends[0]);
        writeEnd = Descriptor(ends[1]);
        return opened;
    }

    void readInto(std::string& text)
    {
        std::array<char, 16 * limits::kibibyte> buffer{};
        const ssize_t count = ::read(readEnd.get(), buffer.data(), buffer.size());
        if (count > 0)
            text.append(buffer.data(), static_cast<std::size_t>(count));
        else if (count == 0 || errno != EINTR)
            readEnd.close();
    }
};

} // namespace

QueryRunner::QueryRunner(double seconds) : m_deadline(Clock::system().steady() + seconds) {}

bool QueryRunner::isOutOfTime() const
{
    return m_isCancelled || Clock::system().steady() > m_deadline;
}

Result<QueryRunner::Answer> QueryRunner::run(const std::vector<std::string>& words,
                                             std::map<std::string, std::string> variables) const
{
    const auto late = [&] { return failure(words.front() + " did not answer in time"); };
    if (isOutOfTime())
        return late();
    QueryPipe input;
    QueryPipe output;
    QueryPipe errors;
    if (!input.open() || !output.open() || !errors.open())
        return failure(words.front() + " cannot be run: " + systemErrorText());
    ChildCommand command{.words = {"/bin/sh", "-c", querySupervisor, "stepwatch"},
                         .variables = std::move(variables),
                         .streams = {input.readEnd.get(), output.writeEnd.get(), errors.writeEnd.get()},
                         .isolation = ChildCommand::Isolation::OwnSession};
    command.words.insert(command.words.end(), words.begin(), words.end());
    sigemptyset(&command.blockedSignals.emplace());
    const Result<pid_t> child = startChild(std::move(command));
    if (!child)
        return failure(words.front() + " cannot be run: " + child.error().message);
    output.writeEnd.close();
    errors.writeEnd.close();

    Answer answer;
    bool hasExited = false;
    bool isOurs = true; // A trainer that waits for any child, or ignores SIGCHLD, takes the exit status away.
    bool isWhole = false;
    while (!isWhole && !answer.isCut && !isOutOfTime()) {
        std::array requests{pollfd{output.readEnd.get(), POLLIN, 0}, pollfd{errors.readEnd.get(), POLLIN, 0}};
        const int ready = ::poll(requests.data(), requests.size(), hasExited ? 0 : output.readEnd ? 20 : 1);
        if (requests[0].revents != 0)
            output.readInto(answer.output);
        if (requests[1].revents != 0)
            errors.readInto(answer.errors);
        answer.isCut = answer.output.size() + answer.errors.size() > provenance_bounds::programOutputBytes;
        isWhole = hasExited && ready == 0;
        if (!hasExited) {
            siginfo_t exit{};
            isOurs = ::waitid(P_PID, static_cast<id_t>(*child), &exit, WEXITED | WNOHANG | WNOWAIT) == 0;
            hasExited = !isOurs || exit.si_pid != 0;
            answer.status = exit.si_status;
        }
    }
    if (isOurs) {
        ::kill(-*child, SIGKILL);
        ::waitpid(*child, nullptr, 0);
    } else {
        answer.status = answer.output.empty() && !answer.errors.empty() ? 1 : 0;
    }
    if (!isWhole && !answer.isCut)
        return late();
    return answer;
}

} // namespace stepwatch
