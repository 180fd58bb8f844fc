#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace stepwatch {

/// Threads worth using for one job. Capped, since a login node's hundred cores are shared.
inline std::size_t workerCount()
{
    static const std::size_t count = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 2, 16);
    return count;
}

/// Calls `work(i)` for each i below `count`, on this thread and helpers, and returns when all are done.
template <typename Work>
void parallelFor(std::size_t count, const Work& work)
{
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t i = next++; i < count; i = next++)
            work(i);
    };
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(count, workerCount()); ++i)
        helpers.emplace_back(drain);
    drain();
}

} // namespace stepwatch
