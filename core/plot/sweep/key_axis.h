#pragma once

#include "stepwatch/analysis/sweep/brush.h"
#include "stepwatch/analysis/sweep/sweep.h"
#include "stepwatch/plot/ticks.h"

#include <cmath>
#include <map>

namespace stepwatch {

/// Lays out one config key, or the result, from 0 to 1. Numbers that span over a decade get a logarithmic scale. Each
/// other value gets its own position, beside the numbers.
class KeyAxis {
public:
    /// `room` is the approximate number of ticks that fit.
    static KeyAxis of(const ConfigColumn& column, int room);
    /// The axis of the ranked result, with diverged runs at the worse end.
    static KeyAxis ofResult(const Ranking& ranking, int room);

    /// The config key; empty for the result.
    const std::string& key() const { return m_key; }

    /// Each run's position on the axis.
    const std::vector<double>& places() const { return m_places; }

    const std::vector<Tick>& ticks() const { return m_ticks; }

    /// A brush that keeps the runs between two positions.
    Brush brushOver(Interval places) const;
    Interval placesOf(const Brush& brush) const;

private:
    void layOut(const std::vector<double>& numbers, const std::vector<std::string>& texts, bool textsAreLow, int room);

    double placeOf(double number) const
    {
        return std::lerp(m_numberPlaces.low, m_numberPlaces.high, m_scale.shareOf(number));
    }

    std::string m_key;
    Scale m_scale;
    Interval m_numberPlaces{0, 0};
    std::map<std::string, double> m_textPlaces;
    std::vector<double> m_places;
    std::vector<Tick> m_ticks;
};

} // namespace stepwatch
