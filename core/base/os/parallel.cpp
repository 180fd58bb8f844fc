#include "stepwatch/base/os/parallel.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

#include <sys/resource.h>

namespace stepwatch {
namespace {

std::atomic<std::size_t> busyCores = 0;

} // namespace

std::size_t workerCount()
{
    static const std::size_t count = [] {
        // Each thread reserves some 72 MiB of address space for its stack and heap, which `ulimit -v` counts.
        constexpr rlim_t addressSpaceEach = 512UL << 20U;
        rlimit space{RLIM_INFINITY, RLIM_INFINITY};
        ::getrlimit(RLIMIT_AS, &space);
        const auto affordable =
            std::min<rlim_t>(std::thread::hardware_concurrency(), space.rlim_cur / addressSpaceEach);
        return std::clamp<std::size_t>(affordable, 2, 16);
    }();
    return count;
}

void HelperThreads::forEach(std::size_t count, const std::function<void(std::size_t)>& work)
{
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> hasFailed = false;
    std::exception_ptr firstFailure;
    const auto drain = [&] {
        try {
            for (std::size_t i = next++; i < count && !hasFailed; i = next++)
                work(i);
        } catch (...) {
            if (!hasFailed.exchange(true))
                firstFailure = std::current_exception();
        }
    };
    std::vector<std::jthread> helpers;
    const auto addHelper = [&] {
        try {
            helpers.emplace_back([&] {
                drain();
                --m_busy;
            });
            return true;
        } catch (const std::exception&) {
            // No more threads can be started, so the existing ones do all the work.
            return false;
        }
    };
    for (std::size_t i = 1; i < count; ++i) {
        const std::size_t busy = ++m_busy;
        const bool isAdded = busy < workerCount() && addHelper();
        if (!isAdded) {
            --m_busy;
            break;
        }
    }
    drain();
    helpers.clear();
    if (firstFailure)
        std::rethrow_exception(firstFailure);
}

BusyCore::BusyCore()
{
    ++busyCores;
}

BusyCore::~BusyCore()
{
    --busyCores;
}

std::size_t BusyCore::idleCores()
{
    return workerCount() - std::clamp<std::size_t>(busyCores, 1, workerCount());
}

void forEachOnIdleCores(std::size_t count, const std::function<void(std::size_t)>& work)
{
    static HelperThreads helpers;
    if (BusyCore::idleCores() > 0)
        return helpers.forEach(count, work);
    for (std::size_t i = 0; i < count; ++i)
        work(i);
}

} // namespace stepwatch
