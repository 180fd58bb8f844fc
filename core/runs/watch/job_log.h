#pragma once

#include "stepwatch/model/run.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// Learns from a Slurm job's log why a run ended, when its recorder was killed before it could say.
///
/// The recorder's status names the log, which usually lies outside the run. It is not touched while the heartbeat goes
/// on, nor if the journal gives a cause.
class JobLog {
public:
    /// The run's details with Slurm's ending; null if there is nothing to add. `modified` is when the run's newest file
    /// changed, and `quietSeconds` how long it has shown no sign of life.
    std::shared_ptr<const RunDetails> explainEnd(const Run& run, const Storage& storage, double modified,
                                                 double quietSeconds);

private:
    std::pair<std::uint64_t, std::int64_t> m_read; ///< The log's version and the launch that `m_notice` is of.
    std::string m_notice;
};

} // namespace stepwatch
