#pragma once

#include "stepwatch/record/capture_policy.h"

#include <cmath>
#include <map>

namespace stepwatch::machine {

/// One sample of a node or of its GPUs.
struct Readings {
    /// Every name that the policy captures, with NaN where there is no value.
    std::vector<std::pair<std::string, double>> values;
    std::map<std::string, std::string> labels;

    /// Adds what `measure` returns, an optional number. It is not called unless the policy captures the name.
    template <typename Measure>
    void add(const CapturePolicy& policy, std::string name, const Measure& measure)
    {
        if (policy.captures(name))
            values.emplace_back(std::move(name), std::optional<double>(measure()).value_or(NAN));
    }
};

} // namespace stepwatch::machine
