#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/metric_table.h"

#include <map>
#include <unordered_map>

namespace stepwatch {

/// Follows the counters that a writer declares for some of its metrics, such as `val_step` for `val/*`.
///
/// A metric goes by the run's step for as long as that tells its values apart. A counter that goes on while the run's
/// step stands still is a clock for its metrics, from the start of the file: see `betterKeys`.
class OwnClocks {
public:
    using Keys = std::set<std::string>;

    /// `keys` are the counters that an earlier pass over the file has found to be clocks.
    explicit OwnClocks(Keys keys = {}) : m_keys(std::move(keys)) {}

    /// Sets the name of the metric's counter, which is empty for none. A counter is its own counter.
    void assign(MetricTable::Id id, const std::string& key)
    {
        if (key.empty())
            m_keyOfMetric.erase(id);
        else
            m_keyOfMetric[id] = key;
    }

    bool hasCounter(MetricTable::Id id) const { return m_keyOfMetric.contains(id); }

    bool isOnClock(MetricTable::Id id) const { return hasCounter(id) && m_keys.contains(m_keyOfMetric.at(id)); }

    /// Adds the point and returns true if the metric's counter is a clock. `row` tells rows apart, and `valueInRow`
    /// takes a name and returns a pointer to its value, or null.
    template <typename ValueInRow>
    bool add(MetricTable& metrics, MetricTable::Id id, const Point& point, Step row, const ValueInRow& valueInRow)
    {
        const auto known = m_keyOfMetric.find(id);
        if (known == m_keyOfMetric.end())
            return false;
        const std::string& key = known->second;
        Counter& counter = m_counters[key];
        if (std::exchange(counter.seenInRow, row) != row)
            counter.follow(valueInRow(key));
        const std::optional<Point> last = metrics.lastPoint(id);
        if (m_keys.contains(key)) {
            if (last && last->step == counter.step && !sameValue(last->value, point.value))
                counter.step = clampedStep(static_cast<double>(counter.step) + 1);
            metrics.setOwnClock(id, true);
            metrics.add(id, {counter.step, point.value, point.time});
            return true;
        }
        if (metrics.name(id) == key)
            return false;
        const bool hasMoved = std::exchange(counter.hasMoved, false);
        if (!hasMoved || !last || last->step != point.step)
            return false;
        ++counter.movesWithinStep;
        // Each clock costs another pass over the file. Past the limit a metric goes by position, which is reported.
        constexpr std::size_t mostClocks = 16;
        if (2 * counter.movesWithinStep > metrics.numbers(id) && m_keys.size() < mostClocks && !m_betterKeys) {
            m_betterKeys = m_keys;
            m_betterKeys->insert(key);
        }
        return false;
    }

    /// Set once another counter has turned out to be a clock. The file must then be read again, with these keys.
    const std::optional<Keys>& betterKeys() const { return m_betterKeys; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_keys, m_counters, m_keyOfMetric);
    }

private:
    struct Counter {
        double value = notANumber;
        Step step = 0; ///< The value, but made to rise where the value falls or is not whole.
        bool hasValue = false;
        bool hasMoved = false; ///< The value has changed since one of its metrics was last logged.
        Step seenInRow = -1;
        std::size_t movesWithinStep = 0; ///< Moves at which one of its metrics was logged again at the run's step.

        void follow(const double* logged)
        {
            if (logged == nullptr || sameValue(*logged, value))
                return;
            const Step whole = wholeStep(*logged).value_or(0);
            step = hasValue ? std::max(whole, clampedStep(static_cast<double>(step) + 1)) : whole;
            value = *logged;
            hasValue = hasMoved = true;
        }

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(value, step, hasValue, hasMoved, seenInRow, movesWithinStep);
        }
    };

    Keys m_keys;
    std::optional<Keys> m_betterKeys;
    std::map<std::string, Counter> m_counters;
    std::unordered_map<MetricTable::Id, std::string> m_keyOfMetric;
};

} // namespace stepwatch
