#pragma once

#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/media/chosen_media.h"
#include "stepwatch/plot/media/distribution.h"

namespace stepwatch {

/// Histograms over the steps. Each run has lines at some percentiles, and the one in front also a map of its density.
class HistogramMap {
public:
    /// One run's histogram at one step, on the chart's y scale.
    struct Bars {
        std::string runId;
        Colour colour = 0;
        Step step = 0;
        std::vector<double> lengths; ///< The bars' lengths, from the bottom up. The longest in any run is 1.
    };

    /// Labels the bars' step: "step 1,200", or a range if the runs' nearest steps differ.
    static std::string stepsOf(std::span<const Bars> bars);

    /// Histograms that are still to be read, spread over the steps.
    struct Wanted {
        std::string root;
        MediaReader reader = nullptr;
        std::vector<MediaItem> items;
    };

    /// Fills in the curves, the marks, the legend and the notes of `content`, from what `cache` holds.
    HistogramMap(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, const Scale& x,
                 DistributionCache& cache, ChartContent& content);

    /// The x range of all histograms that the runs have logged under the chart's name.
    static std::optional<Interval> extentOf(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis);

    const std::vector<Wanted>& wanted() const { return m_wanted; }

    /// The range of all values in the histograms.
    const Summary& values() const { return m_values; }

    /// Works out the density, for a picture of that many cells.
    void shade(const Scale& x, const Scale& y, int across, int down);

    int cellsAcross() const { return m_across; }

    int cellsDown() const { return m_down; }

    /// Opacities up to 255, in row-major order from the top. Each column is normalised by its fullest cell.
    const std::vector<std::uint8_t>& opacities() const { return m_opacities; }

    /// The run whose density is shown; null if no run has the histogram.
    const ShownRun* front() const { return m_runs.empty() ? nullptr : &m_runs.front().shown; }

    /// Each run's bars at a position. The run in front comes first.
    std::vector<Bars> barsAt(const MediaPosition& mediaPosition, const Scale& y) const;

private:
    struct RunHistograms {
        ShownRun shown;
        MediaPtr series;
        RunAxis axis;
        std::vector<std::pair<Step, std::shared_ptr<const Distribution>>> read = {};

        const std::pair<Step, std::shared_ptr<const Distribution>>& nearest(Step step) const;
    };

    void take(RunHistograms& run, std::span<const MediaItem> items, const DistributionCache& cache,
              ChartContent& content);
    void addCurves(ChartContent& content) const;

    std::vector<RunHistograms> m_runs;
    std::vector<Wanted> m_wanted;
    Summary m_values;
    int m_across = 0;
    int m_down = 0;
    std::vector<std::uint8_t> m_opacities;
};

} // namespace stepwatch
