#pragma once

#include "stepwatch/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

class Storage;

/// The Slurm job in which a recorder runs, as its status file describes it.
///
/// Slurm often kills a recorder within milliseconds of saying why, so a viewer must be able to find those words.
struct SlurmJob {
    std::string id;                     ///< Empty outside Slurm.
    std::string step = {};              ///< A number, or `batch`.
    double since = 0;                   ///< When the recorder started. This and `endTime` are in Unix seconds.
    std::optional<double> endTime = {}; ///< When the time limit comes.
    std::string log = {};               ///< The absolute path of the job's standard error; empty if it is unknown.
    std::string logFromFolder = {};     ///< The same, relative to the save folder, for a viewer on another machine.
    std::uint64_t logOffset = 0;        ///< What the log holds before this offset is of earlier launches.

    static SlurmJob in(const Json& fields);
    Json json() const;

    /// Slurm's words on why it ended this job or this step, from the end of the log at `path`. Empty if there are none.
    /// Nothing else of the file is ever returned.
    std::string noticeIn(const Storage& storage, const std::string& path) const;
};

/// Whether a line is Slurm's notice that it has cancelled a job or a step, or has seen it run out of memory.
bool isSlurmNotice(std::string_view line);

/// `Stopped` for a time limit, a pre-emption, a requeue or `scancel`, and otherwise `Crashed`.
Outcome outcomeOfSlurmNotice(std::string_view notice);

/// The fields of a journal's `ended` event for a notice.
Json endingBySlurm(const std::string& notice);

/// Whether a journal's reason says no more than that a signal of the kind that Slurm sends has ended the trainer.
bool slurmMayExplain(std::string_view reason);

} // namespace stepwatch
