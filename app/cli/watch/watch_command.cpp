#include "app/cli/options.h"
#include "app/cli/record/signals.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "app/cli/watch/event_commands.h"
#include "stepwatch/analysis/rank_stacks.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/subscription.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch::cli {
namespace {

struct WatchArguments {
    Request request;
    std::string command;
    bool untilEnded = false;
    bool isStrict = false;
};

EventCommands::Job jobFor(const RunEvent& event)
{
    const Incident& incident = event.incident;
    Json fields{{"run", event.run},     {"path", event.path},    {"kind", incidentKindName(incident.kind)},
                {"name", event.name()}, {"step", incident.step}, {"detail", incident.detail.substr(0, 4096)}};
    fields["severity"] = severityName(incident.severity);
    EventCommands::Job job;
    for (const auto& [key, value] : fields.items()) {
        std::string name = "STEPWATCH_" + key;
        std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
        job.variables[name] = displayText(value);
    }
    // Linux refuses to start a program with a variable of 128 KiB.
    job.variables["STEPWATCH_STACKS"] = asUtf8(joined(stackLines(incident), "\n").substr(0, 32'768));
    if (!incident.stacks.empty())
        fields["stacks"] = stacksJson(incident);
    if (event.omitted > 0)
        fields["omitted"] = event.omitted;
    job.input = jsonText(fields, JsonDialect::Strict) + "\n";
    return job;
}

class Watch {
public:
    explicit Watch(const WatchArguments& arguments)
        : m_arguments(arguments), m_commands(arguments.command), m_subscription(arguments.request)
    {}

    int run()
    {
        for (double nextPoll = 0; m_signal == 0 && report(m_clock.steady());) {
            if (const double now = m_clock.steady(); now >= nextPoll) {
                nextPoll = now + (m_isOpen ? 1 : 0);
                if (const std::optional<int> status = pollRuns(now)) {
                    const bool isReported = report(infinity);
                    finishCommands();
                    return isReported ? *status : Failed;
                }
            }
            pause();
        }
        report(infinity);
        return Failed;
    }

    /// The one that ended it, or 0.
    int signal() const { return m_signal; }

private:
    /// Returns whether standard output still takes lines.
    bool report(double now)
    {
        for (const RunEvent& event : m_subscription.takeEvents(now)) {
            EventCommands::Job job = jobFor(event);
            // With a command to run, there is still someone to tell.
            if (!m_hasLostOutput && printText(job.input) != Done)
                m_hasLostOutput = true;
            if (m_arguments.isStrict || event.incident.isMajor())
                m_commands.add(std::move(job));
        }
        m_commands.serve(m_clock.steady());
        return !m_hasLostOutput || !m_arguments.command.empty();
    }

    void pause()
    {
        std::this_thread::sleep_for(std::chrono::milliseconds(m_commands.isIdle() && m_isOpen ? 100 : 5));
        m_signal = takeStopSignal();
    }

    /// Gives up on commands that make no progress.
    void finishCommands()
    {
        constexpr double patienceSeconds = 10;
        for (double movedAt = m_clock.steady();
             !m_commands.isIdle() && m_signal == 0 && m_clock.steady() - movedAt < patienceSeconds; pause()) {
            if (m_commands.serve(m_clock.steady()))
                movedAt = m_clock.steady();
        }
    }

    /// The exit status, if the watch is over.
    std::optional<int> pollRuns(double now)
    {
        reportLinks();
        const std::optional<EventMonitor::Status> status = m_subscription.status(now);
        if (!status)
            return std::nullopt;
        const bool isFirst = !m_isOpen;
        const bool hasEnded = status->runs > 0 && status->underWay == 0;
        const bool isOver = hasEnded && m_arguments.untilEnded;
        m_isOpen = true;

        for (const Problem& problem : m_subscription.problems())
            warnOnce(problem.path + ": " + problem.message, problem.path);
        // A run that goes on may yet log the name.
        if (!status->faults.empty() && hasEnded && (isFirst || isOver)) {
            std::ranges::for_each(status->faults, printError);
            return Failed;
        }
        if (isFirst || now >= m_nextFaults) {
            m_nextFaults = now + 30;
            for (const std::string& fault : status->faults)
                warnOnce(fault + ". Until a run logs it, this has no effect", fault.substr(0, fault.find(':')));
        }
        if (isFirst) {
            std::ranges::for_each(status->warnings, printWarning);
            printNote(status->runs == 0
                          ? "no runs yet; watching for some"
                          : fmt::format("watching {}, {} under way", counted(status->runs, "run"), status->underWay));
        }
        return isOver ? std::optional<int>(Done) : std::nullopt;
    }

    void reportLinks()
    {
        for (const auto& [root, link] : m_subscription.links()) {
            const bool isDown = link.state != LinkStatus::State::Connected;
            if (link.state == LinkStatus::State::Connecting)
                continue;
            if (isDown && m_downRoots.insert(root).second)
                printWarning(root + ": " + explainLink(link));
            else if (!isDown && m_downRoots.erase(root) > 0)
                printNote(root + ": connected again");
        }
    }

    /// A few times for each subject, since a damaged file may find new words for days.
    void warnOnce(const std::string& message, const std::string& subject)
    {
        if (std::set<std::string>& said = m_warnings[subject]; said.size() < 5 && said.insert(message).second)
            printWarning(message);
    }

    const WatchArguments& m_arguments;
    const Clock& m_clock = Clock::system();
    EventCommands m_commands;
    std::map<std::string, std::set<std::string>> m_warnings;
    std::set<std::string> m_downRoots;
    double m_nextFaults = 0;
    int m_signal = 0;
    bool m_isOpen = false;
    bool m_hasLostOutput = false;
    Subscription m_subscription;
};

int watchRuns(WatchArguments arguments)
{
    if (const Result<void> taken = arguments.request.takeWorkspace(printWarning); !taken)
        return fail(taken.error().message);
    // Held from here on, so that the check and the watch share one login.
    const std::vector<Location> roots = arguments.request.locations();
    // A mistyped path must not pass for a quiet night.
    for (const std::string& path : arguments.request.paths) {
        if (const Result<FileKind> kind = existingKind(path, "file or folder"); !kind)
            return fail(kind.error().message);
    }
    guardStandardStreams();
    std::signal(SIGCHLD, SIG_DFL);
    int signal = 0;
    int status = Done;
    {
        Watch watch(arguments);
        status = watch.run();
        signal = watch.signal();
    }
    return signal == 0 ? status : dieOf(signal);
}

} // namespace

Action defineWatch(CLI::App& command)
{
    const auto arguments = std::make_shared<WatchArguments>();
    addReadingOptions(command, arguments->request);
    addAlertOption(command, arguments->request);
    command
        .add_option("--exec", arguments->command,
                    "Run this by sh -c for each major event, with its line on standard input and its fields in "
                    "STEPWATCH_RUN, _PATH, _KIND, _SEVERITY, _NAME, _STEP and _DETAIL")
        ->type_name("COMMAND");
    command.add_flag("--strict", arguments->isStrict, "Run the command for minor events too");
    command.add_flag("--until-ended", arguments->untilEnded, "Exit once every run that passes the filters has ended");
    command.footer("Prints a JSON line for each incident or alert that happens from now on.\n\n"
                   "Examples:\n  stepwatch watch runs/ --until-ended --alert 'high=train/loss > 10'\n"
                   "  stepwatch watch runs/ --until-ended --exec 'cat >> events.jsonl'");
    return [=] { return watchRuns(*arguments); };
}

} // namespace stepwatch::cli
