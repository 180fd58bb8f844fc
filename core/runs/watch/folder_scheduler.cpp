#include "stepwatch/runs/watch/folder_scheduler.h"

#include "stepwatch/base/os/parallel.h"

namespace stepwatch {
namespace {

constexpr std::size_t workersOnRemoteRoot = 24;

} // namespace

FolderScheduler::FolderScheduler(std::mutex& mutex, const Clock& clock, platform::FileEvents& events, Hooks hooks)
    : m_mutex(mutex), m_clock(clock), m_events(events), m_hooks(std::move(hooks))
{}

void FolderScheduler::start(const std::shared_ptr<void>& owner)
{
    m_owner = owner;
    addThread(&FolderScheduler::keepTime);
    addThread(&FolderScheduler::work);
    for (std::size_t i = 1; i < workerCount(); ++i)
        tryToAddWorker();
}

void FolderScheduler::stop(Lock& lock)
{
    m_stopping = true;
    m_workAvailable.notify_all();
    m_events.interrupt();
    m_threadEnded.wait_for(lock, std::chrono::seconds(2), [&] { return m_threads == 0; });
}

void FolderScheduler::schedule(const NodePtr& node, double when, bool goesFirst)
{
    const auto due = m_dueAt.find(node);
    if (node->retired || m_taken.contains(node) || (due != m_dueAt.end() && due->second <= when))
        return;
    // These steps are ordered so that no node is lost if memory runs out.
    if (when <= m_clock.steady()) {
        RootQueue& queue = m_queues[node->root];
        m_taken.insert(node);
        try {
            queue.ready.insert(goesFirst ? queue.ready.begin() : queue.ready.end(), node);
        } catch (const std::bad_alloc&) {
            m_taken.erase(node);
            throw;
        }
        clearDueTime(node);
        m_workAvailable.notify_one();
        makeUpForWaitingWorkers();
        return;
    }
    m_due.emplace(when, node);
    clearDueTime(node);
    m_dueAt.emplace(node, when);
    if (when < m_wakeAt) {
        m_wakeAt = when;
        m_events.interrupt();
    }
}

void FolderScheduler::cancel(const NodePtr& node)
{
    // A node that is already queued is skipped when its turn comes.
    clearDueTime(node);
    m_taken.erase(node);
}

void FolderScheduler::clearDueTime(const NodePtr& node)
{
    if (const auto due = m_dueAt.extract(node))
        m_due.erase({due.mapped(), node});
}

void FolderScheduler::addThread(void (FolderScheduler::*loop)(Lock&))
{
    m_lastJobAt = m_clock.steady();
    std::thread([this, loop, owner = m_owner.lock()] {
        Lock lock(m_mutex);
        while (!m_stopping) {
            try {
                (this->*loop)(lock);
            } catch (const std::exception&) {
                // Memory ran out between two jobs. Due nodes stay due, and a poll makes up for a lost event.
                if (lock.owns_lock())
                    lock.unlock();
                std::this_thread::sleep_for(std::chrono::milliseconds(100));
                lock.lock();
            }
        }
        --m_threads;
        m_threadEnded.notify_all();
    }).detach();
    ++m_threads;
}

void FolderScheduler::tryToAddWorker()
{
    try {
        addThread(&FolderScheduler::work);
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): those that there are do all the work.
    }
}

/// A worker on a remote root mostly waits, and so does not count against the cores.
void FolderScheduler::makeUpForWaitingWorkers()
{
    const std::size_t workers = m_threads - 1;
    if (m_remoteJobs > 0 && m_idleWorkers == 0 && workers < workerCount() + m_remoteJobs &&
        nextQueue() != m_queues.end())
        tryToAddWorker();
}

void FolderScheduler::keepTime(Lock& lock)
{
    constexpr double stuckSeconds = 0.5;
    while (!m_stopping) {
        const double now = m_clock.steady();
        while (!m_due.empty() && m_due.begin()->first <= now) {
            const auto due = *m_due.begin();
            schedule(due.second, 0);
            clearDueTime(due.second);
            m_due.erase(due);
        }
        if (m_idleWorkers == 0 && now - m_lastJobAt >= stuckSeconds && nextQueue() != m_queues.end())
            tryToAddWorker();
        m_wakeAt = std::min(now + stuckSeconds, m_due.empty() ? infinity : m_due.begin()->first);
        const double wait = m_wakeAt - now;
        lock.unlock();
        const Events events = m_events.wait(wait);
        lock.lock();
        m_hooks.woke(events, lock);
    }
}

/// Of the roots that have work and room for another worker, the one that has waited longest.
FolderScheduler::RootQueues::iterator FolderScheduler::nextQueue()
{
    auto next = m_queues.end();
    for (auto item = m_queues.begin(); item != m_queues.end(); ++item) {
        const RootQueue& queue = item->second;
        if (!queue.ready.empty() && queue.busy < (item->first->remote ? workersOnRemoteRoot : workerCount()) &&
            (next == m_queues.end() || queue.lastTurn < next->second.lastTurn))
            next = item;
    }
    return next;
}

void FolderScheduler::work(Lock& lock)
{
    while (!m_stopping) {
        const auto next = nextQueue();
        if (next == m_queues.end()) {
            ++m_idleWorkers;
            m_workAvailable.wait(lock);
            --m_idleWorkers;
            continue;
        }
        RootQueue& queue = next->second;
        const NodePtr node = std::move(queue.ready.front());
        queue.ready.pop_front();
        queue.lastTurn = ++m_turns;
        m_lastJobAt = m_clock.steady();
        ++queue.busy;
        const std::size_t remoteJobs = node->root->remote ? 1 : 0;
        m_remoteJobs += remoteJobs;
        makeUpForWaitingWorkers();
        if (!node->retired)
            m_hooks.refresh(node, lock);
        m_remoteJobs -= remoteJobs;
        if (--queue.busy == 0 && queue.ready.empty())
            m_queues.erase(next);
    }
}

} // namespace stepwatch
