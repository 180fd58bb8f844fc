#include "stepwatch/record/machine/machine_sampler.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/machine/node_sampling.h"
#include "stepwatch/storage/environment.h"

#include <atomic>
#include <condition_variable>
#include <csignal>

namespace stepwatch {

Result<std::optional<double>> systemInterval()
{
    const std::string given = environmentVariable("STEPWATCH_SYSTEM_INTERVAL");
    const std::string word = lowerCase(trimmed(given));
    if (word == "off")
        return std::optional<double>();
    const std::optional<double> seconds = word.empty() ? machine::SamplingSetup().interval : parseDouble(word);
    if (seconds >= 0.05 && seconds <= 3600)
        return seconds;
    return failure("STEPWATCH_SYSTEM_INTERVAL: use a number of seconds from 0.05 to 3600, or off, not '" +
                   excerpt(given) + "'");
}

struct MachineSampler::Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> isOver = false;
    bool isDone = false;
    FolderSource folder; ///< Called under the mutex, and not once the sampler is over.

    void run(machine::SamplingSetup setup, const std::function<int()>& process)
    {
        // Signals belong to the trainer, and a file size limit must show as a failed write.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        const Clock& clock = Clock::system();
        std::optional<machine::NodeSampling> sampling;
        std::unique_lock lock(mutex);
        // The recorder has usually written its status by the end of this first wait.
        double wait = std::min(setup.interval, 0.5);
        while (!changed.wait_for(lock, std::chrono::duration<double>(wait), [&] { return isOver.load(); })) {
            const double began = clock.steady();
            try {
                const std::string wanted = folder();
                lock.unlock();
                if (setup.process == 0)
                    setup.process = process();
                if (sampling && sampling->folder() != wanted)
                    sampling.reset();
                if (!sampling && !wanted.empty() && setup.process != 0)
                    sampling.emplace(setup, wanted, clock);
                if (sampling)
                    sampling->sample([&] { return isOver.load(); });
            } catch (const std::exception&) {
                // A lack of memory or of threads costs this sample, and must not end the trainer.
            }
            if (!lock)
                lock.lock();
            const double interval = sampling ? sampling->interval() : setup.interval;
            wait = std::max(interval / 2, interval - (clock.steady() - began));
        }
        if (lock)
            lock.unlock();
        sampling.reset();
        lock.lock();
        isDone = true;
        changed.notify_all();
    }
};

MachineSampler::MachineSampler(std::function<int()> process, FolderSource folder, std::string runFolder)
{
    const std::optional<double> interval = systemInterval().value_or(std::nullopt);
    if (!interval)
        return;
    m_shared = std::make_shared<Shared>();
    m_shared->folder = std::move(folder);
    const machine::SamplingSetup setup{.runFolder = std::move(runFolder), .interval = *interval};
    try {
        m_thread =
            std::thread([shared = m_shared, setup, process = std::move(process)] { shared->run(setup, process); });
    } catch (const std::system_error&) {
        // At the limit on threads, the run is recorded without samples.
    }
}

MachineSampler::~MachineSampler()
{
    if (!m_thread.joinable())
        return;
    std::unique_lock lock(m_shared->mutex);
    m_shared->isOver = true;
    m_shared->changed.notify_all();
    const bool isDone =
        m_shared->changed.wait_for(lock, std::chrono::milliseconds(250), [&] { return m_shared->isDone; });
    lock.unlock();
    if (isDone)
        m_thread.join();
    else
        m_thread.detach();
}

} // namespace stepwatch
