#pragma once

#include <functional>
#include <string>
#include <vector>

namespace stepwatch::testing {

struct FuzzTarget {
    std::string name;
    std::function<void(const std::string& input)> run; ///< Aborts on a fault.
    std::vector<std::string> seeds;
};

std::vector<FuzzTarget> fuzzTargets();

} // namespace stepwatch::testing
