#pragma once

#include "ui/charts/line_card.h"

class QChartView;

namespace stepwatch::ui {

class LineChart;

/// A line chart that fills the grid: the same Qt chart that a figure is made of.
class EnlargedLineCard : public LineCard {
public:
    EnlargedLineCard(ViewState& view, QWidget* parent);

    QRect plotArea() const override;

protected:
    bool isQtChart() const override { return true; }

    QImage showPicture(Picture picture) override;
    void repaintPart(const QRegion& part) override;
    void clear() override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    class View;

    LineChart* m_lineChart;
    QChartView* m_chartView;
    QImage m_layer;
    int m_refits = 0; ///< Consecutive frames after which Qt resized the plot.
};

} // namespace stepwatch::ui
