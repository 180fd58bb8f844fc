#include "app/cli/options.h"
#include "app/cli/record/signals.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "app/cli/watch/event_commands.h"
#include "stepwatch/analysis/alerts/lookout.h"
#include "stepwatch/analysis/incidents.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/runs/library.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch::cli {
namespace {

struct WatchArguments {
    RunInput input;
    std::vector<Definition> alerts;
    std::string command;
    bool untilEnded = false;
};

EventCommands::Job jobFor(const RunEvent& event)
{
    const Incident& incident = event.incident;
    Json fields{{"run", event.run},     {"path", event.path},    {"kind", incidentKindName(incident.kind)},
                {"name", event.name()}, {"step", incident.step}, {"detail", incident.detail.substr(0, 4096)}};
    EventCommands::Job job;
    for (const auto& [key, value] : fields.items()) {
        std::string name = "STEPWATCH_" + key;
        std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
        job.variables[name] = displayText(value);
    }
    if (event.omitted > 0)
        fields["omitted"] = event.omitted;
    job.input = jsonText(fields, JsonDialect::Strict) + "\n";
    return job;
}

class Watch {
public:
    explicit Watch(const WatchArguments& arguments)
        : m_arguments(arguments), m_commands(arguments.command),
          m_lookout(arguments.input.questions, arguments.alerts, m_clock.wall(), m_columns),
          m_library(options(), {.runChanged = [this](const RunPtr& run) { take(run); },
                                .runRemoved =
                                    [this](const std::string& id) {
                                        const std::scoped_lock lock(m_mutex);
                                        m_lookout.forget(id);
                                    }})
    {}

    int run(std::span<const Location> roots)
    {
        for (const Location& root : roots)
            m_library.open(root);
        for (double nextLook = 0; m_signal == 0 && report(m_clock.steady());) {
            if (const double now = m_clock.steady(); now >= nextLook) {
                nextLook = now + (m_isOpen ? 1 : 0);
                if (const std::optional<int> status = lookAround(now)) {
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
    LibraryOptions options()
    {
        return {.preferredFormat = m_arguments.input.source,
                .patterns = LinePatterns::compile(m_arguments.input.patterns).value(),
                .makeIncidentFinder = defaultIncidentFinder,
                .sparing = {m_lookout.wantsWhole(), m_columns},
                .leastPauseSeconds = 1};
    }

    /// On the library's threads, so that no moment of a run is passed over.
    void take(const RunPtr& run)
    {
        const std::scoped_lock lock(m_mutex);
        for (RunEvent& event : m_lookout.take(run)) {
            if (std::optional<RunEvent> passed = m_gate.pass(std::move(event), m_clock.steady()))
                m_events.push_back(std::move(*passed));
        }
    }

    /// Returns whether standard output still takes lines.
    bool report(double now)
    {
        std::unique_lock lock(m_mutex);
        std::vector<RunEvent> events = std::exchange(m_events, {});
        std::ranges::move(m_gate.release(now), std::back_inserter(events));
        lock.unlock();
        for (const RunEvent& event : events) {
            EventCommands::Job job = jobFor(event);
            // With a command to run, there is still someone to tell.
            if (!m_hasLostOutput && printText(job.input) != Done)
                m_hasLostOutput = true;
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
    std::optional<int> lookAround(double now)
    {
        reportLinks();
        if (m_library.progress().loading())
            return std::nullopt;
        const std::vector<Problem> problems = m_library.problems();
        std::unique_lock lock(m_mutex);
        m_lookout.endOpening();
        const std::size_t runs = m_lookout.runCount();
        const std::size_t underWay = m_lookout.runsUnderWay(now);
        const bool isFirst = !std::exchange(m_isOpen, true);
        const bool hasEnded = runs > 0 && underWay == 0;
        const bool isOver = hasEnded && m_arguments.untilEnded;
        const bool looksForFaults = isFirst || isOver || now >= m_nextFaults;
        const std::vector<std::string> faults = looksForFaults ? m_lookout.faults() : std::vector<std::string>();
        lock.unlock();
        m_nextFaults = looksForFaults ? now + 30 : m_nextFaults;

        for (const Problem& problem : problems) {
            if (problem.kind != Problem::Kind::NoRuns && problem.kind != Problem::Kind::NotShown)
                warnOnce(problem.path + ": " + problem.message, problem.path);
        }
        // A run that goes on may yet log the name.
        if (!faults.empty() && hasEnded && (isFirst || isOver)) {
            std::ranges::for_each(faults, printError);
            return Failed;
        }
        for (const std::string& fault : faults)
            warnOnce(fault + ". Until a run logs it, this has no effect", fault.substr(0, fault.find(':')));
        if (isFirst)
            printNote(runs == 0 ? "no runs yet; watching for some"
                                : fmt::format("watching {}, {} under way", counted(runs, "run"), underWay));
        return isOver ? std::optional<int>(Done) : std::nullopt;
    }

    void reportLinks()
    {
        for (const auto& [root, link] : m_library.links()) {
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
    const std::shared_ptr<ColumnFile> m_columns = ColumnFile::temporary();
    EventCommands m_commands;
    std::map<std::string, std::set<std::string>> m_warnings;
    std::set<std::string> m_downRoots;
    double m_nextFaults = 0;
    int m_signal = 0;
    bool m_isOpen = false;
    bool m_hasLostOutput = false;

    std::mutex m_mutex; ///< Guards the next three. The library is never called under it.
    Lookout m_lookout;
    EventGate m_gate;
    std::vector<RunEvent> m_events;

    Library m_library;
};

int watchRuns(const WatchArguments& arguments)
{
    // Held from here on, so that the check and the watch share one login.
    const std::vector<Location> roots = arguments.input.locations();
    // A mistyped path must not pass for a quiet night.
    for (const std::string& path : arguments.input.paths) {
        if (const Result<FileKind> kind = existingKind(path, "file or folder"); !kind) {
            printError(kind.error().message);
            return Failed;
        }
    }
    guardStandardStreams();
    std::signal(SIGCHLD, SIG_DFL);
    int signal = 0;
    int status = Done;
    {
        Watch watch(arguments);
        status = watch.run(roots);
        signal = watch.signal();
    }
    return signal == 0 ? status : dieOf(signal);
}

} // namespace

Action defineWatch(CLI::App& command)
{
    const auto arguments = std::make_shared<WatchArguments>();
    arguments->input.addTo(command);
    addAlertOption(command, arguments->alerts);
    command
        .add_option("--exec", arguments->command,
                    "Run this by sh -c for each event, with its line on standard input and its fields in "
                    "STEPWATCH_RUN, _PATH, _KIND, _NAME, _STEP and _DETAIL")
        ->type_name("COMMAND");
    command.add_flag("--until-ended", arguments->untilEnded, "Exit once every run has ended");
    command.footer("Prints a JSON line for each incident or alert that happens from now on.\n\n"
                   "Examples:\n  stepwatch watch runs/ --until-ended --alert 'high=train/loss > 10'\n"
                   "  stepwatch watch runs/ --until-ended --exec 'cat >> events.jsonl'");
    return [=] { return watchRuns(*arguments); };
}

} // namespace stepwatch::cli
