#pragma once

#include "stepwatch/record/machine/nvml.h"
#include "stepwatch/record/machine/process_tree.h"
#include "stepwatch/record/machine/readings.h"

#include <array>
#include <functional>

namespace stepwatch::machine {

/// Finds and measures a job's GPUs on one node: those on which one of its processes has computed.
///
/// Where the driver does not tell whose a process is, as in a container, they are those of the job's visible GPUs that
/// are in use once the job has started CUDA.
class GpuProbe {
public:
    static constexpr std::array fields{"utilization_percent", "memory_bytes",        "memory_limit_bytes",
                                       "power_watts",         "temperature_celsius", "clock_mhz",
                                       "throttled",           "ecc_errors",          "xid"};

    /// Gives the GPU with that UUID its number in the job, which is `preferred` unless another GPU has that.
    using Numbering = std::function<int(const std::string& uuid, int preferred)>;

    /// The library is loaded by the first sample.
    GpuProbe(std::string library, std::string host) : m_library(std::move(library)), m_host(std::move(host)) {}

    /// May hang, as NVML does.
    Readings sample(const ProcessTree& tree, int node, const CapturePolicy& policy, const Numbering& numbering);

private:
    struct Gpu {
        Nvml::Device device;
        std::optional<int> number = {}; ///< Set once it is known to be the job's.
        std::optional<double> earlierErrors = {};
        std::optional<bool> reportsXids = {};
    };

    std::vector<bool> visibleTo(const ProcessTree& tree) const;
    void findOwn(const ProcessTree& tree, int node, const Numbering& numbering);
    void measure(Gpu& gpu, const CapturePolicy& policy, const std::vector<std::pair<Nvml::Handle, double>>& xids,
                 Readings& readings);

    std::string m_library;
    std::string m_host;
    std::optional<std::unique_ptr<Nvml>> m_nvml; ///< Holds null if there is no driver.
    std::vector<Gpu> m_gpus;
    bool m_driverKnowsOurIds = false;
};

} // namespace stepwatch::machine
