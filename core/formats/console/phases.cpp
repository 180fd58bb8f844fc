#include "stepwatch/formats/console/phases.h"

#include "stepwatch/base/limits.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::size_t mostUndecided = 16;

} // namespace

Phases::Phase& Phases::current()
{
    if (!m_current) {
        ParsedRun& parsedRun = m_earlier ? m_contents.parsedRuns.emplace_back() : m_contents.parsedRun();
        parsedRun.part = "phase-" + std::to_string(m_contents.parsedRuns.size());
        m_current =
            std::make_unique<Phase>(Phase{&parsedRun, {RowPlacer::Origin::Console, parsedRun, m_plan, m_names}});
    }
    return *m_current;
}

std::optional<Phases::Progress> Phases::progressOf(const Row& row, std::optional<Step> epochTotal) const
{
    if (isHeldOut(row.label))
        return std::nullopt;
    // Beside an epoch, a counter's total is mostly that epoch's length.
    if (row.epoch && !row.epochName)
        return epochTotal ? std::optional(Progress{clampedStep(*row.epoch), epochTotal, true}) : std::nullopt;
    if (!row.counter || (row.counter->total && m_plan.validationTotals.contains(*row.counter->total)))
        return std::nullopt;
    return Progress{row.counter->count, row.counter->total};
}

bool Phases::beginsPhase(const Row& row, const Progress& progress) const
{
    const Phase& phase = *m_current;
    if (progress.count >= phase.reached.value_or(progress.count) || progress.total == phase.total ||
        progress.isEpoch != phase.countsEpochs || m_contents.parsedRuns.size() >= limits::runsPerFile)
        return false;
    // A resume may well plan for more epochs than the first launch did.
    if (progress.isEpoch)
        return progress.count <= 1;
    // Another library's lines may lag a little behind the trainer's.
    return progress.total || progress.count <= *phase.reached / 2 || hasStored(row.values.front().first);
}

void Phases::choosePhase(const Row& row, const Progress& progress)
{
    const bool returns = m_earlier && progress.total && progress.total == m_earlier->total;
    if (returns && !m_current->total && m_undecided.size() < mostUndecided) {
        // Only an evaluation line, which prints no total, made this look like a new phase. It is a resume.
        m_current = std::move(m_earlier);
        m_contents.parsedRuns.pop_back();
        for (const Row& early : std::exchange(m_undecided, {}))
            m_current->placer.add(early);
    } else if (returns && m_current->total && !progress.isEpoch && progress.count > m_earlier->reached) {
        // The earlier count goes on, so what came between was a loop inside it.
        m_plan.reviseToHold(m_plan.validationTotals, *m_current->total);
    } else if (beginsPhase(row, progress)) {
        m_earlier = std::move(m_current);
        m_undecided.clear();
    }
}

RowPlacer::Verdict Phases::add(const Row& row, std::optional<Step> epochTotal)
{
    const std::optional<Progress> progress = progressOf(row, epochTotal);
    if (progress && m_current)
        choosePhase(row, *progress);
    Phase& phase = current();
    const RowPlacer::Verdict verdict = phase.placer.add(row);
    if (phase.placer.ranksDiffer() && !m_remarkedOnRanks) {
        m_remarkedOnRanks = true;
        m_contents.complain(fmt::format("step {}: {}", phase.placer.step(), RankFilter::remark));
    }
    if (verdict == RowPlacer::Verdict::OfAnotherRank)
        return verdict;
    if (progress) {
        phase.reached = progress->count;
        phase.countsEpochs = progress->isEpoch;
        phase.total = progress->total ? progress->total : phase.total;
        const bool isInSteps = progress->count == phase.placer.step() &&
                               progress->isEpoch == (phase.parsedRun->step.unit == StepMeaning::Unit::Epoch);
        if (const auto plan = isInSteps ? progress->total : std::nullopt;
            progress->total && plan != phase.parsedRun->details().totalSteps)
            phase.parsedRun->editDetails().totalSteps = plan;
    }
    if (m_earlier && !phase.total && m_undecided.size() < mostUndecided)
        m_undecided.push_back(row);
    return verdict;
}

} // namespace stepwatch
