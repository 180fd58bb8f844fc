#pragma once

#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/layer_map.h"
#include "stepwatch/plot/media/histogram_map.h"
#include "stepwatch/plot/ticks.h"
#include "stepwatch/plot/trace.h"

namespace stepwatch {

struct PlottedCurve {
    /// Its strokes' `low`, `high` and `line` are rows, counted down from the top.
    Trace trace;
    Colour colour = 0;
    std::string label;
    std::string runId; ///< Or the name of its group.
    bool abandoned = false;
    bool isSummary = false; ///< A line inside a band that stands for a spread or an interval.
    int dashes = 0;
    double firstValue = notANumber; ///< Of its whole metric.
    bool isStudied = false; ///< Its run is selected and the view zoomed, as on an incident, so all of it is wanted.
};

struct OffScaleMark {
    double x = 0;
    bool above = true;
    Colour colour = 0;
    double extreme = notANumber; ///< The furthest logged value until the curve is back; none for a summary.
};

/// A chart worked out for one size, so that drawing it takes no more maths.
struct Plot {
    int columns = 1;
    int rows = 1;
    Scale x;
    Scale y;
    Smoothing smoothing = Smoothing::mean(1); ///< Not automatic.
    bool hasLines = false;                    ///< Otherwise a dense curve is its band alone.
    bool hasSpikes = false;                   ///< They are left off the scale, unless the chart `showsSpikes`.
    std::vector<Tick> xTicks;
    std::vector<Tick> yTicks;
    std::vector<PlottedCurve> curves;
    std::vector<OffScaleMark> offScale;
    std::vector<std::string> notes;
    std::vector<ReferenceLine> references;
    std::shared_ptr<const LayerMap> map;            ///< In place of curves.
    std::shared_ptr<const HistogramMap> histograms; ///< Under the curves, which are their percentiles.

    /// Whether anything is in view.
    bool hasData() const;
    /// How many of its lines' strokes lie in a box, given in shares of its width and height from the top left.
    std::size_t strokesIn(Interval across, Interval down) const;
};

struct PlotSize {
    int columns = 1;
    int rows = 1;
    double pixelRatio = 1;
};

/// `extent` is the x range to show unless the user has zoomed. `settings` are those that hold on the chart.
Plot plotOf(const ChartContent& content, const Chart& chart, const PlotSettings& settings,
            std::optional<Interval> extent, PlotSize size);

/// The same strokes, in an area of another size.
Plot stretched(Plot plot, int columns, int rows);

/// A chart with all its maths done.
struct PlottedChart {
    PlotSettings settings; ///< Those that hold on it.
    ChartContent content;
    Plot plot;
    Moment moment = {}; ///< For the bars of histograms, in a figure.
};

/// The whole way from a chart's description to its strokes. `shared` are the settings of all charts.
/// With a `cache`, histograms that it lacks are only listed as wanted. Without one they are read, which waits for
/// files.
PlottedChart plotChart(const Chart& chart, std::span<const ShownRun> runs, const PlotSettings& shared, PlotSize size,
                       RelativeSeriesMap* kept = nullptr, DistributionCache* cache = nullptr);

} // namespace stepwatch
