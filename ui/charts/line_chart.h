#pragma once

#include "stepwatch/plot/caption.h"
#include "stepwatch/plot/drawing.h"
#include "ui/charts/chart_legend.h"
#include "ui/common/theme.h"

#include <QChart>
#include <QImage>

class QCategoryAxis;
class QLineSeries;

namespace stepwatch::ui {

/// The enlarged chart, and each panel of a figure. Qt Charts gives it its title, axes, legend and sparse curves, and
/// an item of ours above those paints the dense curves and the marks.
class LineChart : public QChart {
public:
    explicit LineChart(FigureStyle style = {});

    const ChartLegend& keys() const { return m_legend; }

    /// On screen, `layer` holds what our item shows; see paintCurveLayer. Without one, it paints the same as paths.
    void setPlotted(std::shared_ptr<const PlottedChart> chart, const Drawing& drawing, const Theme& theme,
                    QImage layer = {});

private:
    class DenseItem;

    QLineSeries* addLine();
    void showCaption(const Caption& caption, const Theme& theme);
    void showSparseCurves(const Plot& plot, const Drawing& drawing, const Theme& theme);

    QCategoryAxis* m_x;
    QCategoryAxis* m_y;
    DenseItem* m_item;
    std::optional<Caption> m_caption;
    const Theme* m_theme = nullptr;
    FigureStyle m_style;
    ChartLegend m_legend{this};
    QSizeF m_captionedSize;
    std::vector<QLineSeries*> m_lines; ///< Reused from frame to frame.
};

} // namespace stepwatch::ui
