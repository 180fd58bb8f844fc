#pragma once

#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/plot/sweep/sweep_views.h"

namespace stepwatch {

/// The RankAnswer of the runs inside the brushes, with its importance, and with the parallel coordinates in which all
/// runs can be brushed. It is not grouped if the grouping cannot be used. Any thread may work it out.
struct SweepAnswer : RankAnswer {
    std::vector<Subject> subjects; ///< With those outside the brushes, as in `whole` and `plot`.
    RankRule rule;
    XAxis axis;
    Ranking whole = {};
    std::shared_ptr<const ParallelPlot> plot = {};

    /// Takes from `earlier`, which may be null, what no brush changes.
    static Result<SweepAnswer> of(std::span<const Subject> subjects, RunSettings settings, const XAxis& axis,
                                  const SweepAnswer* earlier);
};

} // namespace stepwatch
