#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/steps/row.h"

#include <array>

namespace stepwatch {

/// Tells apart lines that print the same name at the same step for different things, such as `eval on wiki | loss 3`
/// and `eval on c4 | loss 4`. A line's subject is those of its opening words that the other lines do not share.
class Subjects {
public:
    explicit Subjects(StepPlan& plan) : m_plan(plan) {}

    /// The subject of `line`, which is empty for nearly every line.
    std::string of(const ConsoleLine& line) const;

    /// Call for each stored line. Revises the StepPlan if the line would overwrite another line's values.
    void see(const ConsoleLine& line, NameId firstName);

private:
    struct LastLine {
        std::size_t place = 0;
        bool isCounted = false;
        double value = 0;
        std::string opening;
    };

    StepPlan& m_plan;
    std::pair<std::optional<double>, std::optional<Step>> m_epochAndCount;
    std::size_t m_place = 0;                          ///< Incremented at each new epoch or count.
    std::vector<std::array<LastLine, 4>> m_lastLines; ///< Indexed by the line's first name, then by its split.
};

} // namespace stepwatch
