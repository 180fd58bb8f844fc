#pragma once

#include "ui/charts/readout.h"

#include <QGraphicsItem>
#include <QImage>
#include <QStaticText>

namespace stepwatch::ui {

/// The item of ours inside each QChart: the cached curves, their labels and the crosshair.
/// QLineSeries and Qt's tick labels cost over ten times as much a frame.
class PlotItem : public QGraphicsItem {
public:
    explicit PlotItem(QGraphicsItem* parent) : QGraphicsItem(parent) { setFlag(ItemUsesExtendedStyleOption); }

    ChartContent content;
    Plot plot;
    QImage layer;
    Readout readout;
    QRectF selection; ///< The box being dragged out.
    bool focused = false;

    /// `area` is where the curves go, inside a chart of `size`.
    void setGeometry(QSize size, QRect area);

    QRectF boundingRect() const override { return {{}, m_size}; }

    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    void paintCard(QPainter& painter, bool aroundCurves) const;
    void paintTitle(QPainter& painter);
    void paintLayer(QPainter& painter) const;
    void paintTicks(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;

    QSizeF m_size;
    QRectF m_area;
    std::string m_titleText; ///< What `m_title` was laid out from.
    QStaticText m_title;
};

} // namespace stepwatch::ui
