#pragma once

#include <atomic>
#include <functional>

namespace stepwatch {

/// The number of threads to use for one job. It is capped, since a login node's hundred cores are shared.
std::size_t workerCount();

/// The extra threads for one kind of parallel job. All callers together, including nested ones, get fewer than
/// `workerCount` helper threads. Thread-safe.
class HelperThreads {
public:
    /// Calls `work(i)` for each i below `count`, on this thread and on any free helpers, and waits for all calls. If a
    /// call throws, the remaining ones are skipped and the exception is rethrown.
    void forEach(std::size_t count, const std::function<void(std::size_t)>& work);

private:
    std::atomic<std::size_t> m_busy = 0;
};

/// A guard that counts the current thread as occupying one core with reading, for as long as the guard lives.
class BusyCore {
public:
    BusyCore();
    BusyCore(const BusyCore&) = delete;
    BusyCore& operator=(const BusyCore&) = delete;
    ~BusyCore();

    static std::size_t idleCores();
};

/// Like HelperThreads::forEach, but uses helpers only while some core is idle.
void forEachOnIdleCores(std::size_t count, const std::function<void(std::size_t)>& work);

} // namespace stepwatch
