#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/record/machine/control_group.h"
#include "stepwatch/record/machine/process_tree.h"
#include "stepwatch/record/machine/readings.h"

#include <array>

namespace stepwatch::machine {

/// Measures what a job uses of one node. A rate has no value until its second sample.
class NodeProbe {
public:
    static constexpr std::array fields{"cpu_percent",
                                       "busiest_process_cpu_percent",
                                       "memory_bytes",
                                       "memory_limit_bytes",
                                       "oom_kills",
                                       "disk_free_bytes",
                                       "disk_read_bytes_per_second",
                                       "disk_write_bytes_per_second",
                                       "network_received_bytes_per_second",
                                       "network_sent_bytes_per_second"};

    NodeProbe(std::string root, const Clock& clock);

    /// `tree` must just have been refreshed. `prefix` is as in `system/node/0/`.
    Readings sample(const ProcessTree& tree, const std::string& folder, const std::string& prefix,
                    const CapturePolicy& policy);

private:
    /// What a forked process, such as a loader's worker, still shares with its parent.
    struct Inheritance {
        double started = 0;
        double bytes = 0;
        double measuredAt = 0;
    };

    const std::string& statusOf(const ProcessTree& tree, int process);
    std::optional<double> rateOf(const std::string& counter, std::optional<double> total);
    double usableCpus(const ProcessTree& tree);
    std::optional<double> busiestProcess(const ProcessTree& tree);
    double memoryOfProcesses(const ProcessTree& tree);
    void measureOneInheritance(const ProcessTree& tree);
    std::optional<double> memoryOfOwnGroup(const ProcessTree& tree);
    std::optional<double> networkBytes(bool isSent) const;

    std::string m_root;
    const Clock& m_clock;
    ControlGroup m_group;
    std::optional<double> m_earlierKills;
    double m_seconds = 0; ///< Since the previous sample.
    double m_sampledAt = 0;
    std::map<int, std::string> m_statuses; ///< Those read for this sample.
    std::map<std::string, double> m_totals;
    std::map<std::string, double> m_previousTotals;
    std::map<int, Inheritance> m_inheritances;
    double m_nextPageWalk = 0;
};

/// The bytes that this user may still write on the disk of `folder`.
std::optional<double> freeBytesIn(const std::string& folder);

} // namespace stepwatch::machine
