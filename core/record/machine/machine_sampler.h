#pragma once

#include "stepwatch/base/result.h"

#include <functional>
#include <memory>
#include <optional>
#include <thread>

namespace stepwatch {

/// The seconds between samples that STEPWATCH_SYSTEM_INTERVAL asks for; nullopt for `off`.
Result<std::optional<double>> systemInterval();

/// Records what a job uses of this machine, on a thread of its own, for as long as it lives. Any number may run for one
/// folder, on any nodes: see machine::NodeSampling.
class MachineSampler {
public:
    /// Asked on the sampler's thread for the run's save folder, which may change. Empty while there is none.
    using FolderSource = std::function<std::string()>;

    /// Samples the job of the process whose id `process` returns, on the sampler's thread. It samples nothing while
    /// that is 0, or if the interval is off or invalid. `runFolder` is for `stepwatch run` to give its own.
    MachineSampler(std::function<int()> process, FolderSource folder, std::string runFolder = {});

    MachineSampler(const MachineSampler&) = delete;
    MachineSampler& operator=(const MachineSampler&) = delete;

    /// Waits a quarter of a second at most for a sample that is under way.
    ~MachineSampler();

private:
    struct Shared;

    std::shared_ptr<Shared> m_shared; ///< Shared with the thread, which a hung call may keep alive.
    std::thread m_thread;
};

} // namespace stepwatch
