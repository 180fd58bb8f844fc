#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/control/slurm_job.h"

#include <future>
#include <memory>

namespace stepwatch {

class QueryRunner;

/// Keeps a recorder's SlurmJob current. It asks `scontrol`, on a thread of its own, at the start and then every 15
/// minutes, or more often as the time limit nears, since an administrator may extend it. No call waits for Slurm.
class SlurmJobWatcher {
public:
    /// Null outside a Slurm job. `clock` must outlive the watcher.
    static std::unique_ptr<SlurmJobWatcher> ofThisProcess(std::string folder, int rank, const Clock& clock);

    SlurmJobWatcher(SlurmJob job, std::string folder, bool asksSlurm, const Clock& clock);
    SlurmJobWatcher(const SlurmJobWatcher&) = delete;
    SlurmJobWatcher& operator=(const SlurmJobWatcher&) = delete;
    ~SlurmJobWatcher();

    /// Returns whether `job` has been updated. Call it often.
    bool poll();

    const SlurmJob& job() const { return m_job; }

private:
    SlurmJob m_job;
    std::string m_folder;
    bool m_asksSlurm;
    const Clock& m_clock;
    double m_nextQuestion = 0;
    std::shared_ptr<QueryRunner> m_runner;
    std::future<SlurmJob> m_answer;
};

/// `job`, with the end time and the log that the output of `scontrol show job` gives it. Times must be in Unix seconds.
SlurmJob withScontrolAnswer(SlurmJob job, std::string_view output);

} // namespace stepwatch
