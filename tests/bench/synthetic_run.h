#pragma once

#include "stepwatch/base/types.h"

#include <random>
#include <string>
#include <vector>

namespace stepwatch::bench {

/// A falling loss and other noisy metrics, the same for the same seed.
class SyntheticRun {
public:
    SyntheticRun(std::size_t metrics, unsigned seed);

    const std::vector<std::string>& names() const { return m_names; }

    double value(std::size_t metric, Step step);

    std::string jsonObject(Step step, bool withStep);
    std::string csvHeader() const;
    std::string csvRow(Step step);

private:
    std::vector<std::string> m_names;
    std::minstd_rand m_random;
    double m_level;
};

} // namespace stepwatch::bench
