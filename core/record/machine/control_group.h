#pragma once

#include "stepwatch/base/os/clock.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch::machine {

/// The cgroup of this process, in version 1 or 2, with the limits that it inherits.
class ControlGroup {
public:
    /// `root` is put before /proc and /sys. It is empty except in tests.
    explicit ControlGroup(const std::string& root);

    /// The tightest limit; nullopt if there is none below the machine's memory.
    std::optional<double> memoryLimit() const { return tightest().second; }

    /// The memory that cannot be reclaimed, and the processes, of the group that has that limit.
    std::optional<double> memoryInUse() const;
    std::vector<int> processes() const;

    /// How many processes the kernel has killed for memory in that group, or in this process's if none has a limit.
    std::optional<double> oomKills() const;

    /// The CPU quota, in cores.
    std::optional<double> cpuQuota() const;

private:
    struct Hierarchy {
        std::vector<std::string> folders; ///< This process's group, and then those above it.
        bool isVersion2 = false;
    };

    static Hierarchy find(const std::string& root, std::string_view controller);
    std::pair<std::string, std::optional<double>> tightest() const;

    Hierarchy m_memory;
    Hierarchy m_cpu;
    std::optional<double> m_machineMemory;
};

/// Tells whether the kernel has lately killed a process of this job for lack of memory.
class OomWatch {
public:
    explicit OomWatch(const std::string& root = {}, const Clock& clock = Clock::system());

    /// Call it often, so that a kill which the job has outlived by minutes is forgotten.
    void poll();

    /// The `reason` for a crash, led by "out of memory" and the limit if there was such a kill.
    std::string explain(const std::string& reason) const;

private:
    ControlGroup m_group;
    const Clock& m_clock;
    std::deque<std::pair<double, double>> m_counts; ///< Times and counts of kills, oldest first.
};

} // namespace stepwatch::machine
