#pragma once

#include "stepwatch/record/rank_election.h"

#include <set>
#include <vector>

namespace stepwatch::cli {

/// A Python process's word that it records a run. `stepwatch/_wrapper.py` writes these.
struct RunNote {
    std::string folder;
    std::int64_t task = 0; ///< The rank of the `stepwatch run` that started the process.
    std::int64_t rank = 0; ///< The process's own rank.
    bool isAtExit = false; ///< The run was opened earlier, and was still open when the process began to exit.
};

/// The folder that `stepwatch run` makes for a command. It is the only link to the command's processes, which may be on
/// other machines. Its `.stepwatch/run/` holds:
///
///     job-<hash>/<rank>   the tasks of a job that share the folder
///     slurm-<job>/<hash>  the Slurm job that made the folder, and its command
///     restart-<count>     a link that names the tasks which took the folder up after a requeue
///     running/<rank>      the tasks that have not ended
///     holding/<rank>      the tasks whose own recorder may still write; a Python process waits for these to go
///     notes/              the RunNotes
///     taken               a link that the first Python process to claim the folder makes
class RunFolder {
public:
    /// Makes `parent`/`name`, or `name-2` and so on if that is another launch's. The tasks of one job get the same
    /// folder, and a requeued Slurm job gets the one that it had. A disk that fails or hangs gives a warning, and a
    /// folder that does not exist yet.
    static RunFolder make(const std::string& parent, const std::string& name, const JobRank& place,
                          const std::vector<std::string>& command);

    const std::string& path() const { return m_path; }

    int task() const { return m_task; }

    /// The notes that have appeared since the last call, oldest first.
    std::vector<RunNote> takeNotes();

    /// Says that this task's recorder writes no more.
    void letGo() const;

    /// Says that this task has ended. The last task removes a folder that holds no run.
    void leave() const;

private:
    RunFolder(std::string path, int task) : m_path(std::move(path)), m_task(task) {}

    std::string m_path;
    int m_task;
    std::set<std::string> m_takenNotes;
    bool m_isNamedInNote = false;
};

/// The number of the newest journal in a save folder; zero if it has none.
std::int64_t newestLaunchIn(const std::string& folder);

} // namespace stepwatch::cli
