#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// What a run has used of its GPUs, over the time that its samples cover. Gaps, as between launches, do not count.
struct GpuUsage {
    std::size_t gpus = 0;
    double hours = 0;
    std::optional<double> kilowattHours = {}; ///< Known only if the power of every GPU was sampled.

    /// Nothing if no GPU was sampled twice. The cost hardly grows with the number of samples.
    static std::optional<GpuUsage> of(const Run& run);

    /// Such as `12.5 GPU-hours on 8 GPUs, which drew 4.2 kWh`.
    std::string text() const;
};

} // namespace stepwatch
