#pragma once

#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/plot/sweep/sweep_views.h"

namespace stepwatch {

/// A ranking with its importance, and the parallel coordinates in which it can be brushed. Any thread may work it out.
struct SweepAnswer {
    std::vector<Subject> subjects; ///< With those outside the brushes, as in `whole` and `plot`.
    RankRule rule;
    XAxis axis;
    Ranking whole = {};
    std::vector<std::string> names = {}; ///< What they can be ranked by.
    std::shared_ptr<const ParallelPlot> plot = {};
    RankAnswer brushed = {}; ///< Not grouped if the grouping cannot be used.

    /// Takes from `earlier`, which may be null, what no brush changes.
    static Result<SweepAnswer> of(std::span<const Subject> subjects, RunSettings settings, const XAxis& axis,
                                  const SweepAnswer* earlier);
};

} // namespace stepwatch
