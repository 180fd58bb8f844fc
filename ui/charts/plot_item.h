#pragma once

#include "stepwatch/analysis/plot.h"

#include <QGraphicsItem>
#include <QImage>

namespace stepwatch::ui {

class ViewState;

/// The item of ours inside each QChart: the cached curves, their labels and the crosshair.
/// QLineSeries and Qt's tick labels cost over ten times as much a frame.
class PlotItem : public QGraphicsItem {
public:
    PlotItem(const ViewState& view, QGraphicsItem* parent) : QGraphicsItem(parent), m_view(view) {}

    QString title;
    ChartContent content;
    Plot plot;
    QImage layer;
    QRectF selection; ///< The box being dragged out.
    bool pointedAt = false;
    bool focused = false;

    /// `area` is where the curves go, inside a chart of `size`.
    void setGeometry(QSizeF size, QRectF area);

    QRectF boundingRect() const override { return {{}, m_size}; }

    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    void paintCard(QPainter& painter, bool aroundCurves) const;
    void paintTitle(QPainter& painter) const;
    void paintTicks(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;

    const ViewState& m_view;
    QSizeF m_size;
    QRectF m_area;
};

} // namespace stepwatch::ui
