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
    std::optional<WaitGoal> goal;
    std::optional<double> timeout;
    bool needsEveryRun = false;
    bool awaitsResume = false;
    bool untilEnded = false;
    bool isStrict = false;
};

EventCommands::Job jobFor(const RunEvent& event)
{
    const Json fields = event.json();
    EventCommands::Job job;
    for (const char* const key : {"run", "path", "kind", "name", "step", "detail", "severity"}) {
        std::string name = std::string("STEPWATCH_") + key;
        std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
        job.variables[name] = displayText(fields.at(key));
    }
    // Linux refuses to start a program with a variable of 128 KiB.
    job.variables["STEPWATCH_STACKS"] = asUtf8(joined(stackLines(event.incident), "\n").substr(0, 32'768));
    job.input = jsonText(fields, JsonDialect::Strict) + "\n";
    return job;
}

class Watch {
public:
    explicit Watch(const WatchArguments& arguments)
        : m_arguments(arguments), m_commands(arguments.command), m_subscription(arguments.request, arguments.goal)
    {}

    int run()
    {
        for (double nextPoll = 0; m_signal == 0 && report(m_clock.steady());) {
            if (const double now = m_clock.steady(); now >= nextPoll) {
                nextPoll = now + (!m_isOpen ? 0 : m_arguments.goal ? Subscription::waitPollSeconds : 1);
                if (const std::optional<int> status = pollRuns(now)) {
                    const bool isReported = report(infinity) && (m_lastLine.empty() || printText(m_lastLine) == Done);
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
        if (const auto answer = m_arguments.goal ? m_subscription.waitAnswer(now) : std::nullopt)
            return conclude(*answer);
        const std::optional<EventMonitor::Status> status = m_subscription.status(now);
        if (!status)
            return statusIfTimeIsUp(now, m_isOpen ? 0 : WaitJudge::startSeconds);
        const bool isFirst = !m_isOpen;
        // With a goal, the engine says when the wait is over.
        const bool hasEnded = !m_arguments.goal && status->runs > 0 && status->underWay == 0;
        const bool isOver = hasEnded && m_arguments.untilEnded;
        m_isOpen = true;

        for (const Problem& problem : m_subscription.problems()) {
            if (!m_arguments.goal || problem.kind != Problem::Kind::Missing)
                warnOnce(problem.path + ": " + problem.message, problem.path);
        }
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
            if (m_arguments.goal && status->runs > 0 && status->underWay == 0)
                printNote(m_arguments.goal->awaitsResume
                              ? "waiting for a resume"
                              : "waiting on, since a path has no run yet, or a log has been quiet for under an hour");
        }
        return isOver ? Done : statusIfTimeIsUp(now, 0);
    }

    /// For `--until-ended`, which gets at least `leastSeconds`.
    std::optional<int> statusIfTimeIsUp(double now, double leastSeconds) const
    {
        if (!m_arguments.untilEnded ||
            now - m_startedAt < std::max(m_arguments.timeout.value_or(infinity), leastSeconds))
            return std::nullopt;
        printNote("the time ran out before the runs ended");
        return Flagged;
    }

    /// Returns the exit status.
    int conclude(const Result<WaitAnswer>& answer)
    {
        if (!answer)
            return fail(answer.error().message);
        // A longer wait has printed its warnings on the way.
        if (!m_isOpen)
            std::ranges::for_each(answer->warnings, printWarning);
        m_lastLine = jsonText(answer->json(), JsonDialect::Strict) + "\n";
        return answer->outcome == WaitAnswer::Outcome::Met ? Done : Flagged;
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
    const double m_startedAt = m_clock.steady();
    EventCommands m_commands;
    std::map<std::string, std::set<std::string>> m_warnings;
    std::set<std::string> m_downRoots;
    std::string m_lastLine; ///< The answer to `--until`, which follows the last event.
    double m_nextFaults = 0;
    int m_signal = 0;
    bool m_isOpen = false;
    bool m_hasLostOutput = false;
    Subscription m_subscription;
};

bool isMissing(const std::string& path)
{
    const Location place = Location::named(path);
    const Result<FileInfo> info = place.storage().stat(place.path());
    return info && info->kind == FileKind::Missing;
}

int watchRuns(WatchArguments arguments)
{
    if (arguments.timeout && !arguments.goal && !arguments.untilEnded)
        return fail("--timeout needs --until or --until-ended", Misused);
    if (arguments.goal)
        arguments.goal = {arguments.goal->condition, arguments.timeout, arguments.needsEveryRun, arguments.awaitsResume,
                          arguments.isStrict};
    if (const Result<void> taken = arguments.request.takeWorkspace(printWarning); !taken)
        return fail(taken.error().message);
    // Held from here on, so that the check and the watch share one login.
    const std::vector<Location> roots = arguments.request.locations();
    // A mistyped path must not pass for a quiet night.
    for (const std::string& path : arguments.request.paths) {
        const bool mayAppear = arguments.goal && isMissing(path);
        const Result<FileKind> kind = existingKind(path, "file or folder");
        if (!kind && !mayAppear)
            return fail(kind.error().message);
        if (!kind)
            printWarning(kind.error().message + " (waiting up to a minute for it)");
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
    command.add_flag("--strict", arguments->isStrict,
                     "Minor events run the command too, and minor spikes and NaNs end --until incident");
    const auto takeGoal = [arguments](const std::string& text) {
        const Result<WaitGoal> goal = WaitGoal::parse(text);
        if (!goal)
            throw CLI::ValidationError("--until", goal.error().message);
        arguments->goal = *goal;
    };
    CLI::Option* const until =
        command
            .add_option_function<std::string>("--until", takeGoal,
                                              "Exit once a condition such as 'step >= 1000' holds in a run, or with "
                                              "'incident' once a run has a major one")
            ->type_name("CONDITION|incident");
    addDurationOption(command, "--timeout", arguments->timeout,
                      "Give up --until or --until-ended after this long, such as 90 or 2h")
        ->type_name("SECONDS");
    command.add_flag("--all", arguments->needsEveryRun, "Wait until every run has met --until, or has ended")
        ->needs(until);
    command
        .add_flag("--await-resume", arguments->awaitsResume,
                  "Go on waiting when a run has crashed, diverged or was stopped")
        ->needs(until);
    command.add_flag("--until-ended", arguments->untilEnded, "Exit once every run that passes the filters has ended")
        ->excludes(until);
    command.footer(
        "Prints a JSON line for each incident or alert that happens from now on.\n"
        "With --until, a last line gives the outcome. The exit status is 0 if it came true or held already,\n"
        "and 3 if the runs ended, diverged or stayed NaN first, or the time ran out. That line names the major\n"
        "incidents that occurred during the wait or still last.\n\n"
        "Examples:\n  stepwatch watch runs/a --until 'train/loss < 3.1' --timeout 2h\n"
        "  stepwatch watch runs/ --until incident --timeout 10m\n"
        "  stepwatch watch runs/ --until-ended --alert 'high=train/loss > 10'\n"
        "  stepwatch watch runs/ --until-ended --exec 'cat >> events.jsonl'");
    return [=] { return watchRuns(*arguments); };
}

} // namespace stepwatch::cli
