#pragma once

#include "stepwatch/base/os/clock.h"

#include <map>
#include <optional>
#include <string>

namespace stepwatch {

/// Where a process stands in its job.
struct JobRank {
    int rank = 0; ///< Only its order among the job's ranks counts.
    /// The launchers' variables that are the same throughout one job. Empty for a process that is on its own.
    std::map<std::string, std::string> job = {};

    /// From the variables of torchrun, Lightning, MPI and Slurm. `RANK` alone, as for a LoRA rank, says nothing.
    static JobRank fromEnvironment();
};

/// Chooses the one rank of a job that records a folder: the lowest of those that log there. That is rank 0 as a rule,
/// the last rank in Megatron-LM, and every task of a Slurm job whose tasks each have a folder.
///
/// A rank that logs leaves a claim in the folder, and keeps it fresh. A higher rank gives way as soon as it sees one,
/// unless it logs a curve and the lower rank has only logged a value or two.
class RankElection {
public:
    enum class Answer { Undecided, Records, LowerRankRecords, NobodyRecords };

    /// A rank that is not `eligible` writes nothing, and only finds out whether another records. `clock` must outlive
    /// it.
    RankElection(std::string folder, JobRank place, bool eligible, const Clock& clock);

    int rank() const { return m_place.rank; }

    /// For a rank that has logged. Ask again while it is undecided, which is for ten seconds, or three if the run
    /// `isEnding`. Beside a lower rank that has no curve, it stays undecided until it has one itself, or ends.
    Answer ask(bool isEnding);

    /// Says that this rank has logged at more than one step.
    void noteCurve();

    /// For the rank that records, once it has logged. Call it often.
    void keepClaim();

    /// A job's claim stays, for its ranks that are still on their way. Any other goes.
    void end();

private:
    enum class LowerClaim { None, WithoutCurve, WithCurve };

    LowerClaim lowerClaim() const;
    void withdrawClaim();

    std::string m_folder;
    JobRank m_place;
    bool m_isEligible;
    const Clock& m_clock;
    std::string m_claimName;
    std::optional<double> m_firstAskedAt;
    std::optional<double> m_claimedAt;
    bool m_hasCurve = false;
};

} // namespace stepwatch
