#include "ui/charts/enlarged_line_card.h"

#include "ui/charts/line_chart.h"

#include <QChartView>
#include <QPainter>

namespace stepwatch::ui {

/// It lies one pixel inside the card, which keeps its border and all the gestures.
class EnlargedLineCard::View : public QChartView {
public:
    View(LineChart* chart, EnlargedLineCard* card) : QChartView(chart, card), m_card(card)
    {
        setAttribute(Qt::WA_TransparentForMouseEvents);
        setFocusPolicy(Qt::NoFocus);
        setAcceptDrops(false);
        setRenderHint(QPainter::Antialiasing);
        move(1, 1);
        lower();
    }

protected:
    void drawForeground(QPainter* painter, const QRectF& /*exposed*/) override
    {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing, false);
        painter->translate(-pos());
        m_card->paintOverlay(*painter);
        painter->restore();
    }

private:
    EnlargedLineCard* m_card;
};

EnlargedLineCard::EnlargedLineCard(ViewState& view, QWidget* parent)
    : LineCard(view, parent), m_lineChart(new LineChart), m_chartView(new View(m_lineChart, this))
{}

QRect EnlargedLineCard::plotArea() const
{
    return m_lineChart->plotArea().toRect().translated(m_chartView->pos());
}

QImage EnlargedLineCard::showPicture(Picture picture)
{
    const QSize painted(picture.plotted->plot.columns, picture.plotted->plot.rows);
    m_lineChart->setPlotted(std::move(picture.plotted), picture.drawing, Theme::current(), picture.layer);
    // Qt sizes the plot by its labels, which depend on its size, so it may take another frame to agree.
    const bool fits = (QSizeF(plotArea().size()) * devicePixelRatioF()).toSize() == painted;
    m_refits = fits ? 0 : m_refits + 1;
    if (!fits && m_refits <= 3)
        emit outdated();
    return std::exchange(m_layer, std::move(picture.layer));
}

void EnlargedLineCard::repaintPart(const QRegion& part)
{
    m_chartView->viewport()->update(part.translated(-m_chartView->pos()));
}

void EnlargedLineCard::clear()
{
    LineCard::clear();
    m_refits = 0;
    PlottedChart blank;
    blank.content.title = chart().shownTitle();
    blank.plot.notes = {"…"};
    m_lineChart->setPlotted(std::make_shared<const PlottedChart>(std::move(blank)), {}, Theme::current());
}

void EnlargedLineCard::resizeEvent(QResizeEvent* event)
{
    m_chartView->resize(size() - QSize(2, 2));
    m_refits = 0;
    LineCard::resizeEvent(event);
}

void EnlargedLineCard::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintBorder(painter);
}

} // namespace stepwatch::ui
