#include "app/cli/record/sample_only.h"

#include "app/cli/commands.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "stepwatch/record/machine/process_tree.h"
#include "stepwatch/record/machine/system_files.h"
#include "stepwatch/record/support.h"

#include <csignal>

#include <poll.h>

namespace stepwatch::cli {

int processOfTrainer()
{
    const std::optional<int> told = countInEnvironment("STEPWATCH_JOB_PROCESS");
    return told ? *told : machine::writerOfStandardInput();
}

void sampleForParent(const std::string& folder)
{
    const pid_t parent = ::getppid();
    // These are meant for the trainer, which may go on for a while.
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2})
        std::signal(signal, SIG_IGN);
    // The rank's peers must see its connections close when it dies.
    for (const machine::Entry& entry : machine::entriesOf("/proc/self/fd")) {
        if (const std::int64_t number = parseInteger(entry.name).value_or(0); number > STDERR_FILENO)
            ::close(static_cast<int>(number));
    }
    const MachineSampler sampler(processOfTrainer, [&] { return folder; });
    // The folder is read on a thread of its own, so that a hung disk cannot keep this process beyond its parent.
    std::thread([folder] {
        while (!readRecorderStatus(Storage::local(), folder).value_or(std::nullopt).value_or(RecorderStatus()).ended)
            std::this_thread::sleep_for(std::chrono::seconds(10));
        std::_Exit(Done);
    }).detach();
    // Standard input is a pipe from the parent, which may have died before this process started.
    for (pollfd input{STDIN_FILENO, POLLIN, 0}; ::getppid() == parent && ::poll(&input, 1, 250) <= 0;) {
    }
    std::_Exit(Done);
}

} // namespace stepwatch::cli
