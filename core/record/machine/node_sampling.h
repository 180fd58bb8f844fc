#pragma once

#include "stepwatch/record/machine/gpu_probe.h"
#include "stepwatch/record/machine/node_probe.h"
#include "stepwatch/record/machine/sample_file.h"

#include <future>

namespace stepwatch::machine {

struct SamplingSetup {
    int process = 0;            ///< The job is this process, its fellow ranks and their descendants.
    std::string runFolder = {}; ///< For `stepwatch run`: its folder, which all that it has started inherit.
    double interval = 5;
    /// Tests replace the rest.
    std::string host = {};
    std::string root = {};
    std::string nvmlLibrary = "libnvidia-ml.so.1";
};

/// Samples one node for one run, on one thread and against a given clock.
///
/// It samples only while the folder's status tells of a recorder that has not ended, and obeys the policy that it
/// finds there, so a node needs no recorder of its own. Of those that try on one node for one folder, one samples, and
/// the next takes over when it goes.
class NodeSampling {
public:
    NodeSampling(SamplingSetup setup, std::string folder, const Clock& clock);

    /// Takes a sample, except the first time, when it only reads the counters. `isOver` cuts short the wait for GPUs.
    void sample(const std::function<bool()>& isOver);

    /// The seconds until the next sample. They grow with the samples written, to bound the files of long runs.
    double interval() const { return m_interval; }

    const std::string& folder() const { return m_folder; }

private:
    bool takeLock();
    bool followRecorder();
    Readings readGpus(const std::function<bool()>& isOver);

    SamplingSetup m_setup;
    std::string m_folder;
    const Clock& m_clock;
    double m_interval;
    Descriptor m_lock;
    std::int64_t m_launch = 0;
    std::optional<CapturePolicy> m_runsPolicy;
    CapturePolicy m_policy; ///< That, less the patterns that cannot match a system metric.
    bool m_wantsNode = false;
    bool m_wantsGpus = false;
    bool m_hasCounters = false;
    ProcessTree m_tree;
    NodeProbe m_nodeProbe;
    std::optional<int> m_node;
    std::optional<SampleFile> m_file;
    std::shared_ptr<GpuProbe> m_gpuProbe; ///< Shared with the thread that asks it, which may never return.
    std::future<Readings> m_gpuAnswer;
    double m_gpusAskedAt = 0;
};

} // namespace stepwatch::machine
