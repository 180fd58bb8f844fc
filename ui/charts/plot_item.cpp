#include "ui/charts/plot_item.h"

#include "ui/charts/labels.h"
#include "ui/charts/readout.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/models/view_state.h"

#include <QApplication>

namespace stepwatch::ui {

void PlotItem::setGeometry(QSizeF size, QRectF area)
{
    prepareGeometryChange();
    m_size = size;
    m_area = area;
}

void PlotItem::paintCard(QPainter& painter, bool aroundCurves) const
{
    const QRect card = boundingRect().toRect();
    const QRect inside = card.adjusted(1, 1, -1, -1);
    for (const QRect& part : QRegion(card) - inside)
        painter.fillRect(part, focused ? QApplication::palette().highlight().color() : Theme::current().border);
    for (const QRect& part : QRegion(inside) - (aroundCurves ? m_area.toRect().adjusted(1, 1, -1, -1) : QRect()))
        painter.fillRect(part, Theme::current().card);
}

void PlotItem::paintTitle(QPainter& painter) const
{
    QFont font = QApplication::font();
    font.setBold(true);
    const QRectF line(10, 4, m_size.width() - 64, 22);
    painter.setFont(font);
    painter.setPen(Theme::current().text);
    painter.drawText(line, Qt::AlignVCenter | Qt::TextSingleLine,
                     QFontMetrics(font).elidedText(title, Qt::ElideMiddle, static_cast<int>(line.width())));
}

void PlotItem::paintTicks(QPainter& painter) const
{
    painter.setPen(Theme::current().faintText);
    double taken = 0;
    for (const Tick& tick : plot.xTicks) {
        const double half = cachedLabel(tick.label).size().width() / 2;
        const double x = std::min(m_area.left() + tick.share * m_area.width(), m_size.width() - half - 3);
        if (x - half < taken)
            continue;
        drawLabel(painter, {x, m_area.bottom() + 3}, {0.5, 0}, tick.label);
        taken = x + half + 6;
    }
    for (const Tick& tick : plot.yTicks) {
        // A long label reaches into the curves, which beats being cut.
        const double right = std::max(m_area.left() - 5, cachedLabel(tick.label).size().width() + 3);
        drawLabel(painter, {right, m_area.bottom() - tick.share * m_area.height()}, {1, 0.5}, tick.label);
    }
}

void PlotItem::paintLegend(QPainter& painter) const
{
    const Theme& theme = Theme::current();
    const QFontMetrics metrics(labelFont());
    QColor ground = theme.card;
    ground.setAlpha(210);
    double top = m_area.top() + (plot.notes.empty() ? 0 : 8);
    const auto addLine = [&](const std::string& text, const QColor& colour, const QColor& swatch) {
        const std::string fitted =
            metrics.elidedText(toQt(text), Qt::ElideRight, static_cast<int>(m_area.width()) - 20).toStdString();
        const double left = m_area.right() - cachedLabel(fitted).size().width() - 3;
        painter.fillRect(QRectF(QPointF(left - 12, top), QPointF(m_area.right(), top + metrics.height())), ground);
        painter.fillRect(QRectF(left - 10, top + metrics.height() / 2.0 - 3, 6, 6), swatch);
        painter.setPen(colour);
        drawLabel(painter, {left, std::exchange(top, top + metrics.height())}, {}, fitted);
    };
    for (const std::string& note : plot.notes)
        addLine(note, theme.warning, Qt::transparent);
    for (std::size_t i = 0; i < content.legend.size(); ++i) {
        if (top + 3 * metrics.height() > m_area.bottom() && i + 1 < content.legend.size())
            return addLine("+" + std::to_string(content.legend.size() - i), theme.faintText, Qt::transparent);
        addLine(content.legend[i].first, theme.text, QColor(content.legend[i].second));
    }
}

void PlotItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/)
{
    const bool drawn =
        std::ranges::any_of(plot.curves, [](const PlottedCurve& curve) { return !curve.trace.strokes.empty(); });
    paintCard(*painter, drawn);
    paintTitle(*painter);
    painter->setFont(labelFont());
    if (!drawn) {
        painter->setPen(Theme::current().faintText);
        const std::string why = !plot.notes.empty()      ? joined(plot.notes, "\n")
                                : content.curves.empty() ? "No ticked run has this metric."
                                                         : "No points in this range.";
        return painter->drawText(m_area, Qt::AlignCenter | Qt::TextWordWrap, toQt(why));
    }
    painter->drawImage(m_area.topLeft(), layer);
    paintTicks(*painter);
    paintLegend(*painter);
    if (!selection.isEmpty())
        painter->fillRect(selection & m_area, QColor(47, 111, 181, 48));
    else if (const auto cursor = m_view.cursor())
        paintReadout(*painter, m_area, plot, content,
                     {*cursor, m_view.settings().xAxis.unit(), pointedAt, m_view.pointedRun()});
}

} // namespace stepwatch::ui
