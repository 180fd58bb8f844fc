#pragma once

#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/ticks.h"

namespace stepwatch {

/// A family of metrics as a picture: layers down, x across, and one band for each run. A cell shows whichever of its
/// points lies furthest from its layer's usual value, on an abandoned branch too. A gap stays blank. The cost grows
/// with the cells, and hardly with the points.
class LayerMap {
public:
    struct Band {
        ShownRun shown;
        RunAxis axis;
        std::vector<Step> edges = {}; ///< One more than the cells.
    };

    struct Cell {
        const Band* band = nullptr;
        MetricPtr metric;
        Point point;
        bool abandoned = false;
        std::string departure; ///< "41 times its usual 0.05"
    };

    /// A shade is one of these two, or else a place on the scale of colours.
    static constexpr std::uint8_t noPoint = 0;
    static constexpr std::uint8_t notFinite = 1;

    /// Fills in the marks, the legend and the notes of `content`. `columns` and `rows` are the most that can be seen.
    LayerMap(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, const Scale& x, int columns,
             int rows, ChartContent& content);

    int cellsAcross() const { return m_cells; }

    /// The rows of the picture. Where there is no room for a stripe a layer, one has the extreme of several.
    int stripes() const { return m_stripesPerBand * static_cast<int>(m_bands.size()); }

    const std::vector<Band>& bands() const { return m_bands; }

    /// Stripe after stripe.
    const std::vector<std::uint8_t>& shades() const { return m_shades; }

    /// For each shade, as 0xAARRGGBB. What is usual lets the ground show through.
    std::vector<std::uint32_t> palette() const;

    /// The layers' numbers.
    std::vector<Tick> ticks(int count) const;

    /// `across` and `down` run from 0 to 1. Nothing where there is no point.
    std::optional<Cell> cellAt(double across, double down) const;

private:
    struct Layer {
        MetricPtr metric; ///< Null if the band's run lacks it.
        double usual = notANumber;
        double spread = 0;
    };

    /// Some of a layer's points, with no gap among them.
    struct Part {
        Series points;
        std::vector<Step> edges; ///< Those of the cells, on the axis as it was when the points were logged.
        bool abandoned = false;
    };

    struct Extreme {
        double value = notANumber;
        double reach =
            -1; ///< How far that is from usual, in no unit; infinite if it is not finite, and below 0 if there is none.
        const Layer* layer = nullptr;
    };

    void chooseBands(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, int rows,
                     ChartContent& content);
    std::span<const Layer> layersOf(int stripe) const;
    std::vector<Step> edgesOn(const RunAxis& axis) const;
    std::vector<Part> partsOf(const Layer& layer, const Band& band) const;
    Extreme extremeIn(const Layer& layer, const Series& series, std::size_t from, std::size_t to) const;
    double departureOf(const Layer& layer, double value) const;
    void findExtremes(int stripe, std::span<Extreme> cells) const;
    void shade(std::span<const Extreme> extremes, ChartContent& content);

    std::vector<Band> m_bands;
    std::vector<int> m_numbers;
    std::vector<Layer> m_layers; ///< Band after band.
    int m_cells = 1;
    int m_stripesPerBand = 1;
    bool m_showsDeparture = false;
    bool m_goesByRatio = true; ///< A family that has negative values goes by each layer's spread.
    Scale m_x;
    std::vector<std::uint8_t> m_shades;
};

} // namespace stepwatch
