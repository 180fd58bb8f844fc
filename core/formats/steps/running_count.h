#pragma once

#include "stepwatch/formats/steps/row.h"

#include <map>

namespace stepwatch {

/// Turns one counter into cumulative steps. If the counter restarts as the epoch rises, or is a progress bar that
/// restarts once full, each earlier epoch adds an offset: its printed total, or else its last count (plus 1 if counting
/// starts at 0). Any other lower count is a resume.
class RunningCount {
public:
    explicit RunningCount(CounterBehaviour known = {}) : m_behaviour(known) {}

    Step advance(const Counter& counter, std::optional<Step> epoch);

    /// If no row has had an epoch yet, takes the last one to be in `epoch`.
    void assumeEpoch(std::optional<Step> epoch) { m_epoch = m_seen && !m_epoch ? epoch : m_epoch; }

    /// Whether the row goes back to the first epoch, at a count that this attempt cannot have logged there.
    bool isOfAnotherAttempt(const Counter& counter, std::optional<Step> epoch) const;

    /// The step that `count` from another row corresponds to, if that row uses this counter.
    Step stepOf(Step count, std::optional<Step> epoch) const;

    const Counter& last() const { return m_last; }

    std::optional<Step> epoch() const { return m_epoch; }

    /// The distance between the last two counts.
    Step stride() const { return m_stride; }

    bool hasRunOn() const { return m_hasRunOn; }

    const CounterBehaviour& behaviour() const { return m_behaviour; }

    /// Whether earlier rows would have got different steps if the counter's behaviour had been known from the start.
    bool wasMisjudged() const { return m_wasMisjudged; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_behaviour, m_seen, m_startsAtZero, m_hasRunOn, m_ranOnAtSameCount, m_wasMisjudged, m_hasCrossedEpochs,
                m_hasMoved, m_justRanOn, m_last, m_stride, m_offset, m_epoch, m_offsetByEpoch);
    }

private:
    void enterLaterEpoch(const Counter& counter, Step epoch);
    void runOn(Step epochs);
    bool barWasFull() const;

    CounterBehaviour m_behaviour;
    bool m_seen = false;
    bool m_startsAtZero = false;
    bool m_hasRunOn = false;
    bool m_ranOnAtSameCount = false;
    bool m_wasMisjudged = false;
    bool m_hasCrossedEpochs = false;
    bool m_hasMoved = false;  ///< The count has changed within this epoch.
    bool m_justRanOn = false; ///< The count has just restarted. A bar is often reset before its epoch changes.
    Counter m_last;
    Step m_stride = 0;
    Step m_offset = 0;
    std::optional<Step> m_epoch;
    std::map<Step, Step> m_offsetByEpoch; ///< The step offset, for each epoch at which it changed.
};

} // namespace stepwatch
