#pragma once

#include <atomic>
#include <functional>

namespace stepwatch {

/// Threads worth using for one job. Capped, since a login node's hundred cores are shared.
std::size_t workerCount();

/// The threads that one kind of job may add to its callers' own. However many call at once, also from within a job,
/// they have fewer than `workerCount` helpers between them. Thread-safe.
class HelperThreads {
public:
    /// Calls `work(i)` for each i below `count`, on this thread and on what helpers are free, and returns when all
    /// are done. If one throws, the rest are left undone and this throws the same.
    void forEach(std::size_t count, const std::function<void(std::size_t)>& work);

private:
    std::atomic<std::size_t> m_busy = 0;
};

/// While it lives, its thread counts as keeping a core busy with reading.
class BusyCore {
public:
    BusyCore();
    BusyCore(const BusyCore&) = delete;
    BusyCore& operator=(const BusyCore&) = delete;
    ~BusyCore();

    static std::size_t idleCores();
};

/// As HelperThreads::forEach, with helpers only while some core is not busy.
void forEachOnIdleCores(std::size_t count, const std::function<void(std::size_t)>& work);

} // namespace stepwatch
