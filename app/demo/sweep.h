#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <functional>

namespace stepwatch::demo {

struct SweepOptions {
    std::string folder;
    Step steps = 5000;
    /// The default is slow enough to watch; 0 is as fast as one core goes.
    int stepsPerSecond = 25;
};

/// Trains one model for each of four learning rates, in turns, until all have ended or `shouldStop` says so.
Result<void> runSweep(const SweepOptions& options, const std::function<bool()>& shouldStop);

} // namespace stepwatch::demo
