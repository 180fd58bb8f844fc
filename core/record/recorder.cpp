#include "stepwatch/record/recorder.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/record/support.h"

#include <nlohmann/json.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

namespace stepwatch {

/// Carries work from the trainer's threads to the one that owns the SaveFolderWriter.
class Recorder::Queue {
public:
    using Work = std::function<void(SaveFolderWriter&)>;
    using Answer = RankElection::Answer;

    Queue(std::unique_ptr<SaveFolderWriter> writer, const RecorderOptions& options)
        : onWarning(options.onWarning), m_writer(std::move(writer)), m_folder(m_writer->folder()),
          m_patience(options.patienceSeconds),
          m_election(m_writer->election().rank() == 0 ? Answer::Records : Answer::Undecided)
    {}

    const WarningHandler onWarning;
    std::atomic<bool> hasConfig = false;
    std::atomic<bool> hasLogged = false;
    std::thread thread;

    void noteStep(Step step)
    {
        const Step before = m_lastStep.exchange(step);
        if (before != step && before != noStep)
            m_hasCurve = true;
    }

    /// Queues work, and returns whether it was queued. Work with no weight is never dropped before the end.
    bool push(Work work, std::size_t weight = 0)
    {
        std::unique_lock lock(m_mutex);
        if (m_closed || m_done)
            return false;
        const auto hasRoom = [&] { return weight == 0 || m_weight < 64 * limits::mebibyte; };
        if (!hasRoom() && !m_dropping) {
            m_changed.notify_all();
            m_changed.wait_for(lock, std::chrono::duration<double>(m_patience), hasRoom);
        }
        m_dropping = !hasRoom();
        if (!m_dropping) {
            m_work.emplace_back(std::move(work), weight);
            m_weight += weight;
            return true;
        }
        ++m_dropped;
        if (!m_warnedOfDrops) {
            m_warnedOfDrops = true;
            lock.unlock();
            warn(onWarning, "the disk is not keeping up, so records are being dropped and counted. Training goes on.");
        }
        return false;
    }

    /// Counts a record that could not be queued for lack of memory.
    void noteDropped()
    {
        const std::scoped_lock lock(m_mutex);
        ++m_dropped;
    }

    std::int64_t dropped() const
    {
        const std::scoped_lock lock(m_mutex);
        return m_droppedByWriter + m_dropped + m_abandoned;
    }

    Answer election() const { return m_election; }

    std::string folder() const
    {
        const std::scoped_lock lock(m_mutex);
        return m_folder;
    }

    /// A rank that does not record still samples its node. Empty for a guest, and until the folder is claimed.
    std::string sampledFolder() const { return m_election != Answer::Records || m_ownsFolder ? folder() : ""; }

    void close(Work last)
    {
        std::unique_lock lock(m_mutex);
        if (m_closed)
            return;
        m_closed = true;
        m_work.emplace_back(std::move(last), 0);
        m_changed.notify_all();
        for (std::uint64_t seen = m_progress - 1; !m_done && std::exchange(seen, m_progress) != m_progress;)
            m_changed.wait_for(lock, std::chrono::seconds(10), [&] { return m_done; });
        const bool done = m_done;
        m_abandoned = std::ranges::count_if(m_work, [](const auto& work) { return work.second > 0; });
        lock.unlock();
        if (done) {
            thread.join();
            return;
        }
        warn(onWarning, "the disk does not answer, so the last records may be missing");
        thread.detach();
    }

    void run()
    {
        // Signals belong to the trainer, and a file size limit must show as a failed write.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        if (!awaitElection())
            return;
        for (bool settled = false; !settled; ++m_progress) {
            survive([&] { settled = m_writer->claimFolder(); });
            std::this_thread::sleep_for(std::chrono::milliseconds(settled ? 0 : 50));
        }
        std::unique_lock lock(m_mutex);
        while (!(m_closed && m_work.empty())) {
            // Waking on a timer, and not for each record, keeps system calls out of the trainer's step.
            if (m_work.empty())
                m_changed.wait_for(lock, std::chrono::milliseconds(15));
            runBatch(lock);
        }
        m_done = true;
        m_changed.notify_all();
    }

private:
    /// Runs `task`, and returns false if it threw. An uncaught exception on this thread would end the trainer.
    template <typename Task>
    static bool survive(const Task& task)
    {
        try {
            task();
            return true;
        } catch (const std::bad_alloc&) {
            return false;
        }
    }

    /// Waits for the election, while records stay in the queue. Returns whether this rank is the one to write them.
    bool awaitElection()
    {
        std::unique_lock lock(m_mutex);
        for (; m_election == Answer::Undecided && (hasLogged || !m_closed); ++m_progress) {
            const bool isEnding = m_closed;
            lock.unlock();
            if (m_hasCurve)
                m_writer->election().noteCurve();
            if (hasLogged)
                survive([&] { m_election = m_writer->election().ask(isEnding); });
            lock.lock();
            if (m_election == Answer::Undecided)
                m_changed.wait_for(lock, std::chrono::milliseconds(200), [&] { return m_closed != isEnding; });
        }
        if (m_election == Answer::Records)
            return true;
        lock.unlock();
        if (m_election == Answer::NobodyRecords)
            warn(onWarning, "nothing is recorded in " + m_writer->folder() +
                                ": this process was given a rank other "
                                "than 0, and no lower rank logs there. Give it no rank to have it recorded.");
        lock.lock();
        m_work.clear();
        m_dropped = 0;
        m_done = true;
        m_changed.notify_all();
        return false;
    }

    void runBatch(std::unique_lock<std::mutex>& lock)
    {
        std::array<std::pair<Work, std::size_t>, 128> room;
        const auto batch = std::span(room).first(std::min(m_work.size(), room.size()));
        std::move(m_work.begin(), m_work.begin() + std::ssize(batch), batch.begin());
        m_work.erase(m_work.begin(), m_work.begin() + std::ssize(batch));
        const std::int64_t dropped = std::exchange(m_dropped, 0);
        m_droppedByWriter += dropped;
        const bool isLast = m_closed && m_work.empty();
        lock.unlock();
        m_writer->noteDropped(dropped);
        std::size_t weight = 0;
        for (std::pair<Work, std::size_t>& work : batch) {
            if (!survive([&] { std::exchange(work.first, {})(*m_writer); }))
                m_writer->noteDropped(1);
            weight += work.second;
            ++m_progress;
        }
        if (!isLast)
            survive([&] { m_writer->tick(); });
        lock.lock();
        survive([&] { m_folder = m_writer->folder(); });
        m_ownsFolder = !m_writer->isGuest();
        m_droppedByWriter = m_writer->dropped();
        m_weight -= weight;
        m_changed.notify_all();
    }

    static constexpr Step noStep = std::numeric_limits<Step>::min();

    std::atomic<Step> m_lastStep = noStep;
    std::atomic<bool> m_hasCurve = false; ///< Metrics have been logged at more than one step.
    std::atomic<bool> m_ownsFolder = false;
    std::unique_ptr<SaveFolderWriter> m_writer;
    std::string m_folder;
    double m_patience;
    std::atomic<Answer> m_election;
    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    std::deque<std::pair<Work, std::size_t>> m_work;
    std::size_t m_weight = 0;
    std::atomic<std::uint64_t> m_progress = 0;
    std::int64_t m_dropped = 0; ///< Records dropped since the writer was last told.
    std::int64_t m_droppedByWriter = 0;
    std::int64_t m_abandoned = 0; ///< Records that were still queued when the recorder gave up on the disk.
    bool m_dropping = false;
    bool m_warnedOfDrops = false;
    bool m_closed = false;
    bool m_done = false;
};

/// The trainer's side of commands, and the sampler that ends with the run.
struct Recorder::Controls {
    const std::shared_ptr<PendingCommands> pendingCommands = std::make_shared<PendingCommands>();
    std::mutex mutex; ///< Is locked before the queue's mutex.
    Steering declared;
    std::unique_ptr<MachineSampler> sampler;

    void declareTo(Queue& queue) const
    {
        queue.push([steering = declared, offers = pendingCommands](SaveFolderWriter& writer) {
            writer.commands().declare(steering.actions, steering.knobs, offers);
        });
    }
};

Recorder::Recorder(std::shared_ptr<Queue> queue, std::unique_ptr<Controls> controls)
    : m_queue(std::move(queue)), m_controls(std::move(controls)), m_exceptionsAtStart(std::uncaught_exceptions())
{}

Recorder::~Recorder()
{
    const bool unwinding = std::uncaught_exceptions() > m_exceptionsAtStart;
    endUnasked(*this, unwinding ? Outcome::Crashed : Outcome::Finished, unwinding ? "an exception" : "");
}

Result<std::unique_ptr<Recorder>> Recorder::open(const std::string& folder, RecorderOptions options)
{
    if (options.provenance && !options.launch) {
        if (std::optional<LaunchFacts> facts = LaunchFacts::startingNow(platform::commandLine()))
            options.launch = std::make_shared<LaunchFacts>(std::move(*facts));
    }
    auto writer = SaveFolderWriter::create(folder, options, Clock::system());
    if (!writer)
        return failure(writer.error());
    if (const auto interval = systemInterval(); !interval)
        return failure(interval.error());
    Steering declared{{}, options.actions, options.knobs};
    if (const Result<void> checked = declared.checkDeclaration(); !checked)
        return failure(checked.error());
    auto queue = std::make_shared<Queue>(std::move(*writer), options);
    auto controls = std::make_unique<Controls>();
    controls->declared = std::move(declared);
    controls->declareTo(*queue);
    if (options.joining != Joining::Always)
        controls->sampler = std::make_unique<MachineSampler>(options.sampledProcess ? options.sampledProcess : ::getpid,
                                                             [queue] { return queue->sampledFolder(); });
    queue->thread = std::thread([queue] { queue->run(); });
    return std::unique_ptr<Recorder>(new Recorder(std::move(queue), std::move(controls)));
}

void Recorder::log(const Metrics& metrics, Step step)
{
    logAt(metrics, step, Clock::system().wall());
}

std::size_t weightOf(const Metrics& metrics)
{
    std::size_t weight = 128;
    for (const auto& metric : metrics)
        weight += sizeof metric + metric.first.size();
    return weight;
}

struct RecorderAccess {
    static auto& queueOf(const Recorder& recorder) { return *recorder.m_queue; }
};

void withWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight)
{
    RecorderAccess::queueOf(recorder).push(std::move(work), weight);
}

void logWithWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight)
{
    RecorderAccess::queueOf(recorder).hasLogged = true;
    withWriter(recorder, std::move(work), weight);
}

RankElection::Answer electionOf(const Recorder& recorder)
{
    return RecorderAccess::queueOf(recorder).election();
}

void Recorder::logAt(const Metrics& metrics, Step step, double wallTime)
{
    m_queue->noteStep(step);
    try {
        logWithWriter(
            *this,
            [copy = Metrics(metrics), step, wallTime](SaveFolderWriter& writer) { writer.log(step, copy, wallTime); },
            weightOf(metrics));
    } catch (const std::bad_alloc&) {
        m_queue->noteDropped();
    }
}

std::int64_t Recorder::dropped() const
{
    return m_queue->dropped();
}

std::string Recorder::folder() const
{
    return m_queue->folder();
}

void Recorder::addArtifact(const std::string& kind, const std::string& path)
{
    m_queue->push(
        [kind, path](SaveFolderWriter& writer) {
            writer.addEvent("artifact", {{"kind", kind}, {"path", path}});
        },
        128 + kind.size() + path.size());
}

void Recorder::logArtifact(const std::string& path)
{
    addArtifact("artifact", path);
}

void Recorder::logModel(const std::string& path)
{
    addArtifact("model", path);
}

bool Recorder::hasConfig() const
{
    return m_queue->hasConfig;
}

void Recorder::setConfig(const Json& config)
{
    if (const auto checked = checkSerialisable(config); !checked)
        return warn(m_queue->onWarning, "config: " + checked.error().message);
    m_queue->hasConfig = true;
    m_queue->push([config](SaveFolderWriter& writer) { writer.setConfig(config); });
}

void Recorder::setDataPaths(std::vector<std::string> paths)
{
    m_queue->push([paths = std::move(paths)](SaveFolderWriter& writer) { writer.setDataPaths(paths); });
}

void Recorder::setTotalSteps(Step total)
{
    m_queue->push([total](SaveFolderWriter& writer) { writer.setTotalSteps(total); });
}

void Recorder::resumeFrom(Step step)
{
    m_queue->push([step](SaveFolderWriter& writer) { writer.resumeFrom(step); });
}

void Recorder::checkpointSaved(Step step, const std::string& checkpointFolder)
{
    m_queue->push(
        [step, checkpointFolder](SaveFolderWriter& writer) { writer.checkpointSaved(step, checkpointFolder); });
}

std::vector<std::string> Recorder::poll(Step step)
{
    std::vector<std::string> actions;
    if (m_controls->pendingCommands->isEmpty())
        return actions;
    const std::scoped_lock lock(m_controls->mutex);
    for (const PendingCommands::Offer& offer : m_controls->pendingCommands->take(Clock::system().steady())) {
        const auto taken = [record = offer.record, step](SaveFolderWriter& writer) {
            writer.commandTaken(record, step, false);
        };
        if (!m_queue->push(taken))
            break;
        const Command& command = offer.record.command;
        if (command.value)
            std::ranges::find(m_controls->declared.knobs, command.name, &Knob::name)->value = *command.value;
        else
            actions.push_back(command.name);
    }
    return actions;
}

double Recorder::knob(std::string_view name) const
{
    const std::scoped_lock lock(m_controls->mutex);
    const Knob* const found = m_controls->declared.knob(name);
    return found != nullptr ? found->value : notANumber;
}

void Recorder::setKnob(std::string_view name, double value)
{
    std::unique_lock lock(m_controls->mutex);
    const auto found = std::ranges::find(m_controls->declared.knobs, name, &Knob::name);
    if (found == m_controls->declared.knobs.end() || std::isnan(value)) {
        lock.unlock();
        return warn(m_queue->onWarning, "setKnob: '" + std::string(name) + "' must be a declared knob, with a number");
    }
    found->value = std::clamp(value, found->least, found->most);
    m_controls->declareTo(*m_queue);
}

void Recorder::done(const std::string& action, const std::string& error)
{
    m_queue->push([action, error](SaveFolderWriter& writer) {
        writer.commands().noteDone(action, error.empty() ? std::nullopt : std::optional(error));
    });
}

void Recorder::noteDropped(std::int64_t records)
{
    m_queue->push([records](SaveFolderWriter& writer) { writer.noteDropped(records); });
}

void Recorder::end(Outcome outcome, const std::string& reason)
{
    m_queue->close([outcome, reason](SaveFolderWriter& writer) { writer.end(outcome, reason); });
    const std::scoped_lock lock(m_controls->mutex);
    m_controls->sampler.reset();
}

} // namespace stepwatch
