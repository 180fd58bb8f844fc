#pragma once

#include "stepwatch/base/types.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

namespace stepwatch {

/// Tracks a launch's progress towards its planned total of steps.
class PlanProgress {
public:
    void setTotal(Step total) { m_total = total; }

    void resumeFrom(Step step) { m_step = step; }

    void noteStep(Step step);

    void noteCheckpoint(Step step) { m_step = std::max(m_step, step); }

    /// A message if ending now would fall short of the plan by more than one logging interval; otherwise empty.
    std::string shortfall() const;

    /// Whether there is a plan, and the run has reached it.
    bool isComplete() const { return m_total && shortfall().empty(); }

private:
    std::optional<Step> m_total;
    Step m_step = 0;
    /// The last three gaps between steps. One would not do: an evaluation or a checkpoint shortens the gaps beside it.
    std::array<double, 3> m_recentGaps{};
};

} // namespace stepwatch
