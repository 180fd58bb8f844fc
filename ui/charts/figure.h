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

    /// All the maths and the reading of media, which any thread may do.
    static Panels plot(std::span<const Chart> charts, std::span<const ShownRun> runs, const PlotSettings& settings,
                       const FigureStyle& style);

    /// Unless the style gives a size, it grows until its legends are whole.
    Figure(const Panels& panels, const FigureStyle& style);

    /// What it leaves out, and why.
    const std::vector<std::string>& warnings() const { return m_warnings; }

    bool isBlank() const { return m_isBlank; }

    /// As a PNG file would hold it.
    QImage image();
    /// As large as fits into `room`.
    QImage preview(QSize room);
    /// Draws it now, and returns the work of writing it, which any thread may do. The extension chooses PNG, SVG or
    /// PDF. The file appears whole or not at all.
    std::function<Result<void>()> writerTo(const std::string& path);

private:
    void addPanel(const Panel& panel, const QRectF& area, const FigureStyle& style);
    void render(QPaintDevice& device, QSizeF size);

    QGraphicsScene m_scene;
    QSizeF m_size;           ///< In pixels of 1/96 inch.
    double m_imageScale = 3; ///< A PNG file's pixels for each of those.
    std::vector<std::string> m_warnings;
    bool m_isBlank = true;
};

} // namespace stepwatch::ui
