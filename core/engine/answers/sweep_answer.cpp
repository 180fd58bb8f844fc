#include "stepwatch/engine/answers/sweep_answer.h"

namespace stepwatch {

Result<SweepAnswer> SweepAnswer::of(std::span<const Subject> subjects, RunSettings settings, const XAxis& axis,
                                    const SweepAnswer* earlier)
{
    SweepAnswer answer{{}, {subjects.begin(), subjects.end()}, settings.ranking, axis};
    if (earlier != nullptr && answer.rule == earlier->rule && axis == earlier->axis &&
        std::ranges::equal(subjects, earlier->subjects, {}, &Subject::run, &Subject::run)) {
        answer.whole = earlier->whole;
        answer.plot = earlier->plot;
    } else if (const Result<Sweep> sweep = Sweep::of(subjects, answer.rule, axis, "")) {
        answer.whole = sweep->ranking;
        answer.plot = std::make_shared<const ParallelPlot>(ParallelPlot::of(*sweep, sweep->importance()));
    }
    return RankAnswer::within(answer.whole, subjects, settings, true)
        .or_else([&](const Error&) {
            settings.groupBy.clear();
            return RankAnswer::within(answer.whole, subjects, settings, true);
        })
        .map([&](RankAnswer brushed) {
            static_cast<RankAnswer&>(answer) = std::move(brushed);
            return std::move(answer);
        });
}

} // namespace stepwatch
