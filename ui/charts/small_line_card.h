#pragma once

#include "ui/charts/legend_strip.h"
#include "ui/charts/line_card.h"

#include <QStaticText>

namespace stepwatch::ui {

/// A line chart among others in the grid. It is painted without Qt Charts, whose series and tick labels cost over ten
/// times as much per frame.
class SmallLineCard : public LineCard {
public:
    using LineCard::LineCard;

    QRect plotArea() const override { return m_area; }

protected:
    bool isQtChart() const override { return false; }

    QImage showPicture(Picture picture) override;

    void repaintPart(const QRegion& part) override { update(part); }

    void clear() override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void paintTitle(QPainter& painter);
    void paintTicks(QPainter& painter) const;
    void placePlot();
    std::string whyEmpty() const;

    QRect m_area;
    LegendStrip m_legend;
    int m_legendLines = 0;
    int m_scaleRoom = 0;
    QImage m_layer;
    int m_buttonRoom = 0;
    bool m_isReady = false;
    std::string m_titleText; ///< The text that `m_title` was laid out from.
    QStaticText m_title;
};

} // namespace stepwatch::ui
