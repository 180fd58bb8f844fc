#pragma once

#include "stepwatch/plot/plot.h"
#include "stepwatch/plot/sketch.h"
#include "stepwatch/workspace/figure_style.h"
#include "ui/media/media_panel.h"

#include <QGraphicsScene>

#include <variant>

namespace stepwatch::ui {

/// Charts for a paper: the enlarged chart on white, and in vectors for SVG and PDF.
class Figure {
public:
    static constexpr std::size_t mostPanels = 24;
    using Panel = std::variant<std::shared_ptr<const PlottedChart>, Sketch, std::shared_ptr<const MediaPanel::Content>>;
    using Panels = std::vector<Panel>;

    /// Does all the maths and reads the media. Any thread may call it.
    static Panels plot(std::span<const Chart> charts, std::span<const ShownRun> runs, const PlotSettings& settings,
                       const FigureStyle& style);

    /// The entries of all the panels' legends under their own labels, each once.
    static std::vector<LegendKey> legendEntries(const Panels& panels);

    /// Unless the style sets a size, the figure grows until its legends fit.
    Figure(const Panels& panels, const FigureStyle& style);

    /// Says what the figure leaves out, and why.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    bool isBlank() const { return m_isBlank; }

    /// Renders the figure as a PNG file would hold it.
    QImage image();
    /// Renders the figure as large as fits into `room`.
    QImage preview(QSize room);
    /// Draws the figure now, and returns a function that writes the file, which any thread may call. The extension
    /// chooses PNG, SVG or PDF. The write is atomic.
    std::function<Result<void>()> writerTo(const std::string& path);

private:
    void addPanel(const Panel& panel, const QRectF& area, const FigureStyle& style);
    void render(QPaintDevice& device, QSizeF size);

    QGraphicsScene m_scene;
    QSizeF m_size;           ///< In pixels of 1/96 inch.
    double m_imageScale = 3; ///< A PNG file's pixels per unit of `m_size`.
    std::vector<std::string> m_warnings;
    bool m_isBlank = true;
};

} // namespace stepwatch::ui
