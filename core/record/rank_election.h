#pragma once

#include "stepwatch/base/os/clock.h"

#include <map>
#include <optional>
#include <string>

namespace stepwatch {

/// A process's rank, and the job that it belongs to.
struct JobRank {
    int rank = 0; ///< Only its order relative to the job's other ranks matters.
    /// The launchers' variables that are the same throughout one job. Empty for a process that is on its own.
    std::map<std::string, std::string> job = {};

    /// Reads the variables of torchrun, Lightning, MPI and Slurm. `RANK` alone is ignored, since it may be a LoRA rank.
    static JobRank fromEnvironment();
};

/// Chooses the one rank of a job that records a folder: the lowest of those that log there. That is usually rank 0. It
/// is the last rank in Megatron-LM, and every task of a Slurm job whose tasks each have their own folder.
///
/// A rank that logs leaves a claim in the folder, and keeps it fresh. A higher rank gives way as soon as it sees one,
/// unless it logs a curve and the lower rank has only logged a value or two.
class RankElection {
public:
    enum class Answer { Undecided, Records, LowerRankRecords, NobodyRecords };

    /// A rank that is not `eligible` writes nothing, and only finds out whether another records. `clock` must outlive
    /// this object.
    RankElection(std::string folder, JobRank place, bool eligible, const Clock& clock);

    int rank() const { return m_place.rank; }

    /// For a rank that has logged. Ask again while it is undecided, which is for ten seconds, or three if the run
    /// `isEnding`. Beside a lower rank that has no curve, it stays undecided until it has one itself, or ends.
    Answer ask(bool isEnding);

    /// Says that this rank has logged at more than one step.
    void noteCurve();

    /// Refreshes the claim file. The rank that records calls this often, once it has logged.
    void keepClaim();

    /// Removes the claim, unless the process is part of a job, whose slower ranks may still need to see it.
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
