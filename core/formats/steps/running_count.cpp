#include "stepwatch/formats/steps/running_count.h"

#include <utility>

namespace stepwatch {
namespace {

/// `base + times * length`, saturating.
Step plusLengths(Step base, Step times, Step length)
{
    Step result = 0;
    if (__builtin_mul_overflow(times, length, &result) || __builtin_add_overflow(base, result, &result))
        return clampedStep(static_cast<double>(base) + static_cast<double>(times) * static_cast<double>(length));
    return result;
}

} // namespace

bool RunningCount::barWasFull() const
{
    // A bar is redrawn by the clock, so its last drawing may be a little short.
    return m_last.total &&
           plusLengths(m_last.count, 1, std::max(plusLengths(0, 2, m_stride), *m_last.total / 10)) >= *m_last.total;
}

void RunningCount::runOn(Step epochs)
{
    m_offset = m_last.total ? plusLengths(m_offset, epochs, *m_last.total)
                            : plusLengths(m_offset, 1, plusLengths(m_last.count, 1, m_startsAtZero ? 1 : 0));
    m_hasRunOn = true;
}

void RunningCount::enterLaterEpoch(const Counter& counter, Step epoch)
{
    const bool isFirstCrossing = !std::exchange(m_hasCrossedEpochs, true);
    // With several rows in each epoch, a counter that restarts would have fallen here. If it has done so for several
    // epochs, then some rows are missing instead.
    const bool isKnownToRestart = m_offsetByEpoch.size() >= 3;
    if (counter.count > m_last.count && m_hasMoved && !isKnownToRestart && !counter.isBar && !m_behaviour.runsThrough) {
        m_behaviour = {.runsThrough = true};
        m_wasMisjudged = m_hasRunOn;
    }
    const bool loggedOnceAnEpoch = counter.count == m_last.count && !m_hasMoved && !m_behaviour.movesWithinEpochs &&
                                   (isFirstCrossing || m_hasRunOn);
    const bool restarts = counter.count < m_last.count || loggedOnceAnEpoch || m_behaviour.restarts || isKnownToRestart;
    if (!restarts || m_justRanOn || m_behaviour.runsThrough)
        return;
    if (!m_hasRunOn && !m_behaviour.restarts) {
        m_behaviour.restarts = isFirstCrossing && counter.total;
        m_wasMisjudged = m_behaviour.restarts && m_epoch > 1;
        m_ranOnAtSameCount = loggedOnceAnEpoch && !counter.isBar;
    }
    runOn(m_epoch ? plusLengths(epoch, -1, *m_epoch) : 1);
}

Step RunningCount::advance(const Counter& counter, std::optional<Step> epoch)
{
    const bool entersEpoch = epoch && epoch != m_epoch;
    const bool goesBack = m_seen && counter.count < m_last.count;
    const bool moves = m_seen && counter.count != m_last.count;
    bool refills = false;
    if (!m_seen) {
        m_seen = true;
        m_offset = m_behaviour.restarts && epoch > 1
                       ? plusLengths(0, *epoch - counter.firstEpoch, counter.total.value_or(0))
                       : 0;
    } else if (entersEpoch && epoch > m_epoch) {
        enterLaterEpoch(counter, *epoch);
    } else if (entersEpoch) {
        m_offset = stepOf(0, epoch);
        m_offsetByEpoch.erase(m_offsetByEpoch.upper_bound(*epoch), m_offsetByEpoch.end());
    } else if (goesBack && counter.isBar && counter.count <= m_last.count / 2 && barWasFull()) {
        runOn(1);
        refills = true;
    } else if (counter.count > m_last.count) {
        m_stride = plusLengths(counter.count, -1, m_last.count);
        if (m_ranOnAtSameCount) {
            m_ranOnAtSameCount = false;
            m_behaviour = {.movesWithinEpochs = true};
            m_wasMisjudged = true;
        }
    }
    if (entersEpoch) {
        m_epoch = epoch;
        if (m_offset != 0)
            m_offsetByEpoch[*epoch] = m_offset;
    }
    m_justRanOn = refills || (m_justRanOn && !entersEpoch && counter.count == m_last.count);
    m_hasMoved = !entersEpoch && (m_hasMoved || moves);
    m_startsAtZero = m_startsAtZero || counter.count == 0;
    m_last = counter;
    return plusLengths(m_offset, 1, counter.count);
}

bool RunningCount::isOfAnotherAttempt(const Counter& counter, std::optional<Step> epoch) const
{
    if (!m_hasRunOn || counter.isBar || !epoch || epoch >= m_epoch || stepOf(0, epoch) != 0)
        return false;
    const Step length = stepOf(0, *epoch + 1);
    const bool isOffGrid = m_stride > 0 && m_last.count % m_stride == 0 && counter.count % m_stride != 0;
    return length > 0 && (counter.count > length || isOffGrid);
}

Step RunningCount::stepOf(Step count, std::optional<Step> epoch) const
{
    if (!epoch || epoch >= m_epoch)
        return plusLengths(m_offset, 1, count);
    const auto after = m_offsetByEpoch.upper_bound(*epoch);
    if (after != m_offsetByEpoch.begin())
        return plusLengths(std::prev(after)->second, 1, count);
    const bool beganAtZero = m_offsetByEpoch.empty() || !m_behaviour.restarts || *epoch <= m_last.firstEpoch;
    return beganAtZero ? count : plusLengths(count, *epoch - m_last.firstEpoch, m_last.total.value_or(0));
}

} // namespace stepwatch
