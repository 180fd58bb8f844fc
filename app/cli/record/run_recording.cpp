#include "app/cli/record/run_recording.h"

#include "app/cli/commands.h"
#include "app/cli/record/kept_output.h"
#include "app/cli/record/late_ending.h"
#include "app/cli/record/printed_metrics.h"
#include "app/cli/record/relay.h"
#include "app/cli/terminal.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/slurm_job.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/last_words.h"
#include "stepwatch/formats/console/rank_failures.h"
#include "stepwatch/model/first_failure.h"
#include "stepwatch/record/machine/control_group.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "stepwatch/record/provenance/launch_facts.h"
#include "stepwatch/record/save_folder_writer.h"

#include <fmt/chrono.h>

#include <filesystem>
#include <thread>

namespace stepwatch::cli {
namespace {

/// A Python process takes longer than this from its note to its first step, so its output follows it into its run.
constexpr double notePollSeconds = 0.025;
constexpr double idleNotePollSeconds = 0.25;
constexpr double writeSeconds = 0.1;
/// Shorter than the time for which a Relay waits for this process.
constexpr double endingSeconds = 8;

std::string outputFileName(double started, int task)
{
    return fmt::format("{:%Y%m%d-%H%M%S}-{:03}{}.log", fmt::gmtime(static_cast<std::time_t>(started)),
                       static_cast<std::int64_t>(started * 1000) % 1000, task == 0 ? "" : fmt::format("-rank{}", task));
}

class RunRecording {
public:
    RunRecording(RunFolder folder, const RecorderOptions& options, double started)
        : m_folder(std::move(folder)), m_options(options), m_started(started),
          m_output(m_folder.path(), outputFileName(started, m_folder.task()), secretsGivenTo(wordsToRun()))
    {
        sampleIn(m_folder.path());
        followNotes();
        if (!m_isTakenOver) {
            m_recorder = Recorder::open(m_folder.path(), m_options).value();
            m_printed.emplace(m_options.metrics.policy);
        }
    }

    void feed(std::size_t stream, std::string_view bytes)
    {
        m_lastOutputAt = m_clock.steady();
        if (m_lastOutputAt >= m_notesReadAt + notePollSeconds)
            followNotes();
        Stream& from = m_streams.at(stream);
        while (!bytes.empty()) {
            const auto end = std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
            const bool hasEnd = end != bytes.end();
            const std::string_view piece(bytes.begin(), hasEnd ? end + 1 : end);
            bytes.remove_prefix(piece.size());
            from.isTorn = from.isTorn || from.unfinished.size() > limits::recordBytes;
            if (!from.isTorn)
                from.unfinished += piece;
            if (hasEnd && !from.isTorn)
                takeLine(stream, from.unfinished);
            if (hasEnd)
                from = {};
        }
    }

    void skip(std::size_t stream, std::int64_t lines)
    {
        m_streams.at(stream) = {.isTorn = true};
        if (lines == 0)
            return;
        m_output.add(stream, fmt::format("[stepwatch: {} could not be kept]", counted(lines, "line")), false);
        if (m_recorder)
            m_recorder->noteDropped(lines);
    }

    /// Does what is due. Call it often.
    void tick()
    {
        const double now = m_clock.steady();
        const bool isAwaited = !m_isTakenOver && m_folder.task() == 0;
        if (now >= m_notesReadAt + (isAwaited ? 2 * notePollSeconds : idleNotePollSeconds))
            followNotes();
        if (now < m_writtenAt + writeSeconds)
            return;
        m_writtenAt = now;
        m_oomWatch.poll();
        m_output.flush(now, false);
        recordPrinted(now >= m_lastOutputAt + settleSeconds, now >= m_nextRewrite);
    }

    void end(CommandEnding ending)
    {
        followNotes();
        for (const std::size_t stream : {0U, 1U}) {
            if (!m_streams.at(stream).unfinished.empty())
                feed(stream, "\n");
        }
        m_output.flush(m_clock.steady(), true);
        recordPrinted(true, true);
        awaitElection();
        const std::string& lastWords = m_lastWords.text();
        const bool isBareStatus = ending.outcome == Outcome::Crashed && ending.reason.starts_with("exit status");
        // An srun that is part of the command passes Slurm's notice on. It may exit with 0 after a node's failure.
        if (isSlurmNotice(lastWords) &&
            (isBareStatus || slurmMayExplain(ending.reason) || contains(lastWords, "Node failure")))
            ending = {outcomeOfSlurmNotice(lastWords), lastWords};
        else if (isBareStatus && !lastWords.empty())
            ending.reason = lastWords;
        if (ending.outcome == Outcome::Crashed && !lastWords.empty())
            ending.reason = withFirstFailure(ending.reason, m_rankFailures.reports());
        if (ending.outcome == Outcome::Crashed && !isSlurmNotice(ending.reason))
            ending.reason = m_oomWatch.explain(ending.reason);
        if (m_recorder)
            m_recorder->end(ending.outcome, ending.reason);
        m_sampler.reset();
        std::set<std::string> folders = m_openAtExit;
        for (const auto& [rank, folder] : m_lastRunOfRank)
            folders.insert(folder);
        const double deadline = m_clock.steady() + endingSeconds;
        // The higher tasks of a job end a launch that the first one began.
        const std::optional<double> launchStart =
            m_options.launch && m_folder.task() == 0 ? std::optional(m_options.launch->started) : std::nullopt;
        for (const std::string& folder : folders)
            endAsCommandEnded(folder, ending, {folder == m_folder.path() ? 0 : m_started, launchStart}, deadline);
        m_folder.leave();
    }

private:
    struct Stream {
        std::string unfinished;
        bool isTorn = false; ///< A part of the line is lost, or it is too long.
    };

    void takeLine(std::size_t stream, std::string_view line)
    {
        const std::string_view text = line.substr(0, line.size() - 1);
        m_output.add(stream, text, line.ends_with('\r'));
        forgetOldLastWords();
        std::string scratch;
        LauncherPrefix prefix;
        const std::string_view plain = withoutConsoleNoise(text, scratch, Bars::Drop, &prefix);
        m_lastWords.read(plain, std::nullopt);
        m_rankFailures.read(plain, prefix.rank);
        // From its first control line on, a program is read as `stepwatch record` reads it.
        if (m_printed && line.starts_with(R"({"stepwatch")")) {
            recordPrinted(true, true);
            m_printed.reset();
            m_lines.emplace(*m_recorder);
        }
        if (m_printed)
            m_printed->add(line);
        else if (m_lines)
            m_lines->feed(stream, line);
    }

    /// A traceback that the command has outlived by a minute was caught, and does not say why it ended.
    void forgetOldLastWords()
    {
        if (!m_lastWords.text().empty() && m_lastOutputAt > m_lastWordsAt + 60) {
            m_lastWords = {};
            m_rankFailures.clear();
        }
        if (m_lastWords.text().empty())
            m_lastWordsAt = m_lastOutputAt;
    }

    void recordPrinted(bool isSettled, bool mayRewrite)
    {
        if (!m_printed)
            return;
        m_printed->read(m_clock.wall(), isSettled);
        if (m_printed->isOutdated()) {
            if (!mayRewrite)
                return;
            m_nextRewrite = m_clock.steady() + 2 + static_cast<double>(m_printed->pointCount()) / 10'000;
            startAfresh();
        }
        m_printed->recordIn(*m_recorder);
    }

    /// A higher task's recorder would wait this long at its end anyway. Waiting here lets it give way to a run that a
    /// lower task opens meanwhile.
    void awaitElection()
    {
        const double deadline = m_clock.steady() + 3;
        while (m_recorder && (m_lines || m_printed->pointCount() > 0) && m_clock.steady() < deadline &&
               electionOf(*m_recorder) == RankElection::Answer::Undecided) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            followNotes();
        }
    }

    void withdraw()
    {
        withWriter(*m_recorder, &SaveFolderWriter::withdraw, 0);
        m_recorder.reset();
    }

    void startAfresh()
    {
        withdraw();
        m_recorder = Recorder::open(m_folder.path(), m_options).value();
    }

    void letGo()
    {
        m_isTakenOver = true;
        m_printed.reset();
        m_lines.reset();
        if (m_recorder) {
            withdraw();
            // A claim that printed metrics made must not silence a higher rank's logger.
            std::error_code ignored;
            std::filesystem::remove_all(joinPath(m_folder.path(), folder_layout::ranksFolder), ignored);
        }
        m_folder.letGo();
    }

    void sampleIn(const std::string& folder)
    {
        m_sampler.emplace([parent = ::getppid()] { return parent; }, [folder] { return folder; }, m_folder.path());
    }

    /// A run that is opened below this task is sampled by its own recorder. Any other task may be alone on its node.
    void sampleRunOf(const RunNote& note)
    {
        if (note.isAtExit || note.rank > m_sampledRank)
            return;
        m_sampledRank = note.rank;
        if (note.task == m_folder.task())
            m_sampler.reset();
        else
            sampleIn(note.folder);
    }

    void followNotes()
    {
        for (const RunNote& note : m_folder.takeNotes()) {
            const bool isFirst = !m_isTakenOver;
            const bool isOwn = note.task == m_folder.task();
            if (isFirst)
                letGo();
            sampleRunOf(note);
            if (isFirst && isOwn && note.rank == 0 && note.folder != m_folder.path())
                printNote("the run goes on in " + note.folder);
            if (isOwn && note.isAtExit) {
                m_openAtExit.insert(note.folder);
                continue;
            }
            // The output stays with the runs of the lowest rank, and each run of a sweep gets its own stretch.
            const bool isLowest = isOwn && (m_lastRunOfRank.empty() || note.rank < m_lastRunOfRank.begin()->first);
            if (isFirst || isLowest || (isOwn && note.rank == m_lastRunOfRank.begin()->first))
                m_output.goOnIn(note.folder, isFirst || isLowest);
            if (!isOwn)
                continue;
            // A process that had exited before this run was opened did not end the command.
            if (m_lastRunOfRank.contains(note.rank))
                m_openAtExit.clear();
            m_lastRunOfRank[note.rank] = note.folder;
        }
        m_notesReadAt = m_clock.steady();
    }

    const Clock& m_clock = Clock::system();
    RunFolder m_folder;
    RecorderOptions m_options;
    double m_started;
    KeptOutput m_output;
    LastWords m_lastWords;
    RankFailures m_rankFailures;
    std::array<Stream, 2> m_streams;
    std::unique_ptr<Recorder> m_recorder; ///< Null once taken over. Until then, one of the next two feeds it.
    std::optional<PrintedMetrics> m_printed;
    std::optional<RecordLines> m_lines;
    std::map<std::int64_t, std::string> m_lastRunOfRank;
    std::set<std::string> m_openAtExit;
    std::optional<MachineSampler> m_sampler;
    std::int64_t m_sampledRank = std::numeric_limits<std::int64_t>::max();
    machine::OomWatch m_oomWatch;
    bool m_isTakenOver = false;
    double m_notesReadAt = 0;
    double m_writtenAt = 0;
    double m_lastOutputAt = 0;
    double m_lastWordsAt = 0;
    double m_nextRewrite = 0;
};

} // namespace

void recordWrapped(RunFolder folder, const RecorderOptions& options, double started, int input)
{
    using Kind = RelayedMessage::Kind;
    RunRecording recording(std::move(folder), options, started);
    for (;; recording.tick()) {
        if (pollfd request{input, POLLIN, 0}; ::poll(&request, 1, 25) <= 0)
            continue;
        const std::optional<RelayedMessage> message = Relay::receive(input);
        if (!message) {
            // Drop the unfinished lines, which may end in half a number.
            recording.skip(0, 0);
            recording.skip(1, 0);
            return recording.end({Outcome::Crashed, "stepwatch run was killed, and the command's output with it"});
        }
        const std::int64_t number = message->kind == Kind::Bytes ? 0 : parseInteger(message->text).value_or(0);
        if (message->kind == Kind::Bytes)
            recording.feed(message->stream, message->text);
        else if (message->kind == Kind::Gap)
            recording.skip(message->stream, number);
        else if (message->kind == Kind::NeverRan)
            return recording.end({Outcome::Crashed, message->text});
        else
            return recording.end(CommandEnding::of(static_cast<int>(number)));
    }
}

} // namespace stepwatch::cli
