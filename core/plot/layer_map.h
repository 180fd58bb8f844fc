#pragma once

#include "stepwatch/model/families.h"
#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/map_colours.h"
#include "stepwatch/plot/ticks.h"

namespace stepwatch {

/// A heat map of a family of metrics: layers down, x across, and one band for each run. A cell shows the point in it
/// that is furthest from its layer's usual value, including abandoned points. A gap stays blank. The cost grows with
/// the cells, and hardly with the points.
class LayerMap {
public:
    struct Band {
        ShownRun shown;
        RunAxis axis;
        std::vector<Step> edges = {}; ///< The cells' boundaries, one more than there are cells.
    };

    struct Cell {
        const Band* band = nullptr;
        MetricPtr metric;
        Point point;
        bool abandoned = false;
        std::string departure; ///< A description such as "41 times its usual 0.05".

        /// The point's step; for a sample of a machine, the step that the run had reached.
        Step runStep() const
        {
            return metric->isSystem() ? runStepOf(*band->shown.run, *metric, point.step) : point.step;
        }
    };

    /// A shade is one of these two values, or else a position on the colour scale.
    static constexpr std::uint8_t noPoint = 0;
    static constexpr std::uint8_t notFinite = 1;

    /// Fills in the marks, the legend and the notes of `content`. `columns` and `rows` are the most that can be seen.
    /// `labelRows` is the height that one label of the y axis needs.
    LayerMap(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, const Scale& x, int columns,
             int rows, int labelRows, ChartContent& content);

    int cellsAcross() const { return m_cells; }

    /// The number of rows in the picture. If layers outnumber the rows available, a row shows the extreme of several.
    int stripes() const { return m_stripesPerBand * static_cast<int>(m_bands.size()); }

    const std::vector<Band>& bands() const { return m_bands; }

    /// The cells' shades, in row-major order.
    const std::vector<std::uint8_t>& shades() const { return m_shades; }

    /// The colour of each shade, as 0xAARRGGBB. Usual values are translucent, so the background shows through.
    std::vector<std::uint32_t> palette() const;

    /// The labels of the colour bar; none if no cell has a finite value.
    const std::vector<MapScale::Key>& scaleKeys() const { return m_scaleKeys; }

    bool hasNonFinite() const { return m_hasNonFinite; }

    /// About `count` ticks with the layers' numbers, and at least two for each band.
    std::vector<Tick> ticks(int count) const;

    /// What the numbers count: `layer`, `expert` or `GPU`.
    std::string rowTitle() const;

    /// The cell at a position, where `across` and `down` run from 0 to 1; nullopt if it has no point.
    std::optional<Cell> cellAt(double across, double down) const;

private:
    struct Layer {
        MetricPtr metric; ///< Null if the band's run lacks it.
        double usual = notANumber;
        double spread = 0;
        std::optional<RunAxis> ownAxis = {}; ///< Set if the metric has a clock of its own.
    };

    /// Some of a layer's points, with no gap among them.
    struct Part {
        Series points;
        std::vector<Step> edges; ///< The cells' boundaries, on the axis as it was when the points were logged.
        bool abandoned = false;
    };

    struct Extreme {
        double value = notANumber;
        double reach =
            /// The unitless distance of `value` from usual; infinite if `value` is not finite, and negative if there is
            /// no point.
            -1;
        const Layer* layer = nullptr;
    };

    void chooseBands(std::span<const ShownRun> runs, const XAxis& axis, int rows, int labelRows, ChartContent& content);
    std::span<const Layer> layersOf(int stripe) const;
    std::vector<Step> edgesOn(const RunAxis& axis) const;
    std::vector<Part> partsOf(const Layer& layer, const Band& band) const;
    Extreme extremeIn(const Layer& layer, const Series& series, std::size_t from, std::size_t to) const;
    double departureOf(const Layer& layer, double value) const;
    void findExtremes(int stripe, std::span<Extreme> cells) const;
    void shade(std::span<const Extreme> extremes);

    Family m_family;
    std::string m_sample;          ///< The pattern of the family, if it is of a machine's samples.
    std::optional<double> m_limit; ///< The highest of their limits.
    std::vector<Band> m_bands;
    std::vector<int> m_numbers;
    std::vector<Layer> m_layers; ///< All layers of the first band, then those of the next.
    int m_cells = 1;
    int m_stripesPerBand = 1;
    bool m_showsDeparture = false;
    bool m_goesByRatio = true; ///< False if the family has negative values; each layer's spread is used then.
    Scale m_x;
    std::vector<std::uint8_t> m_shades;
    std::vector<MapScale::Key> m_scaleKeys;
    bool m_hasNonFinite = false;
};

} // namespace stepwatch
