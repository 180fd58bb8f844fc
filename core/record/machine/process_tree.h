#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace stepwatch::machine {

/// What a launcher has told a process, in the environment that it started with.
struct LauncherVariables {
    /// Each is shared by exactly the ranks of one job.
    std::vector<std::string> jobKeys;
    std::string runFolder; ///< That of the `stepwatch run` above it.
    std::optional<int> node;
    bool isSlurmTask = false;
    bool isUnderTorchrun = false;
    std::optional<std::string> visibleGpus;
    bool ordersGpusByBus = false;

    static LauncherVariables parse(std::string_view environment);
};

struct Process {
    int parent = 0;
    std::string name;
    double started = 0; ///< With the id, it tells one process from another.
    double cpuSeconds = 0;
    double reapedCpuSeconds = 0; ///< Used by children that have ended.
    /// The address of its stack, which a child shares with its parent until it starts another program.
    std::string stack;
    LauncherVariables variables;
};

/// The processes of a job on this machine: one process, the other ranks that its launcher started, and all their
/// descendants. Each of the machine's other processes is read only while it is new.
class ProcessTree {
public:
    /// Processes below the `stepwatch run` of `runFolder` belong too, even if a daemon such as Slurm's started them.
    ProcessTree(std::string root, int anchor, std::string runFolder = {});

    void refresh();

    const std::map<int, Process>& members() const { return m_members; }

    std::string folderOf(int process) const { return m_root + "/proc/" + std::to_string(process); }

    /// This node's number in the job, as the launcher gave it, or else 0.
    int node() const;

    /// Whether this machine only waits for `srun`, whose tasks are on other nodes.
    bool runsElsewhere() const;

    /// Whether a member has CUDA's device file open.
    bool usesCuda() const;

    /// Whether process ids here are those that the machine's drivers report, as they are not in most containers.
    bool hasHostIds() const;

private:
    struct Sighting {
        std::uint64_t inode = 0;
        int looks = 0;
    };

    bool readStat(int id, Process& process) const;
    bool isRankOfJob(const Process& process) const;
    void adopt(std::map<int, Process> newcomers);

    std::string m_root;
    int m_anchor;
    std::string m_runFolder;
    std::optional<LauncherVariables> m_job;
    int m_launcher = 0;
    std::map<int, Process> m_members;
    std::unordered_map<int, Sighting> m_seen;
};

/// The process whose output this one reads on its standard input, looking past filters such as `tee`. Returns 0 if the
/// input is a file, or comes from a program such as `cat` or `ssh`, which passes on what was logged earlier or
/// elsewhere.
int writerOfStandardInput(const std::string& root = {});

} // namespace stepwatch::machine
