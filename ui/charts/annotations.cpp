#include "ui/charts/annotations.h"

#include "stepwatch/base/text/unicode.h"
#include "ui/common/text.h"

#include <QPainter>

namespace stepwatch::ui {
namespace {

/// Writes labels beside upright lines, each in the highest of a few rows where it meets no other.
class LabelRows {
public:
    LabelRows(QPainter& painter, const QRectF& area, const Theme& theme)
        : m_painter(painter), m_area(area), m_theme(theme), m_metrics(painter.font())
    {}

    void addUpright(double x, const QString& text)
    {
        const double left = x - m_area.left() - 5;
        const double right = m_area.right() - x - 5;
        const bool goesRight = m_metrics.horizontalAdvance(text) + 4 <= right || right >= left;
        const QString fitted =
            m_metrics.elidedText(text, Qt::ElideRight, std::min(goesRight ? right : left, m_area.width() * 0.45));
        const double width = m_metrics.horizontalAdvance(fitted) + 4;
        QRectF box(goesRight ? x + 4 : x - 4 - width, m_area.top(), width, m_metrics.height());
        for (int row = 0; row < 3; ++row, box.translate(0, m_metrics.height())) {
            if (isFree(box))
                return write(box, fitted);
        }
    }

    /// Beside an arrow at the top or the foot, if there is room on either side of it.
    void addOffScale(double x, bool above, const QString& text)
    {
        const double width = m_metrics.horizontalAdvance(text) + 4;
        for (const double left : {x + 5, x - 5 - width}) {
            const QRectF box(left, above ? m_area.top() : m_area.bottom() - m_metrics.height(), width,
                             m_metrics.height());
            if (left >= m_area.left() && box.right() <= m_area.right() && isFree(box))
                return write(box, text);
        }
    }

    void addLevel(double y, const QString& text)
    {
        const QString fitted = m_metrics.elidedText(text, Qt::ElideRight, m_area.width() * 0.45);
        const double top = y - m_metrics.height() - 1 >= m_area.top() ? y - m_metrics.height() - 1 : y + 1;
        write(QRectF(m_area.left() + m_area.width() * 0.1, top, m_metrics.horizontalAdvance(fitted) + 4,
                     m_metrics.height()),
              fitted);
    }

private:
    bool isFree(const QRectF& box) const
    {
        return std::ranges::none_of(m_taken, [&](const QRectF& other) { return other.intersects(box); });
    }

    void write(const QRectF& box, const QString& text)
    {
        QColor ground = m_theme.card;
        ground.setAlpha(170);
        m_painter.fillRect(box, ground);
        m_painter.setPen(m_theme.text);
        m_painter.drawText(box, Qt::AlignCenter | Qt::TextSingleLine, text);
        m_taken.push_back(box);
    }

    QPainter& m_painter;
    QRectF m_area;
    const Theme& m_theme;
    QFontMetricsF m_metrics;
    std::vector<QRectF> m_taken;
};

/// Only the furthest few get their values, since more would cover the curves.
void labelOffScale(LabelRows& labels, const QRectF& area, const Plot& plot)
{
    std::vector<OffScaleMark> marks = plot.offScale;
    std::erase_if(marks, [](const OffScaleMark& mark) { return std::isnan(mark.extreme); });
    std::ranges::stable_sort(marks, std::greater(),
                             [&](const OffScaleMark& mark) { return std::abs(plot.y.shareOf(mark.extreme) - 0.5); });
    for (const OffScaleMark& mark : std::span(marks).first(std::min<std::size_t>(marks.size(), 4)))
        labels.addOffScale(area.left() + mark.x / plot.columns * area.width(), mark.above,
                           toQt(shortNumber(mark.extreme, 3)));
}

} // namespace

void paintAnnotations(QPainter& painter, const QRectF& area, const Plot& plot, std::span<const ChartMark> marks,
                      const QFont& font, const Theme& theme)
{
    const auto isNote = [](const ChartMark& mark) { return mark.kind == ChartMark::Kind::Note; };
    if (plot.references.empty() && plot.offScale.empty() && std::ranges::none_of(marks, isNote))
        return;
    painter.save();
    painter.setFont(font);
    LabelRows labels(painter, area, theme);
    labelOffScale(labels, area, plot);
    const auto drawUpright = [&](double value, const QPen& pen, const std::string& label) {
        const double share = plot.x.shareOf(value);
        if (!(share >= 0 && share <= 1))
            return;
        const double x = area.left() + share * area.width();
        painter.setPen(pen);
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
        labels.addUpright(x, toQt(printable(toQt(label).simplified().toStdString())));
    };
    const QPen referencePen(theme.text, 1, Qt::DashLine);
    for (const auto& [value, label, isUpright] : plot.references) {
        const std::string words = shortNumber(value) + (label.empty() ? "" : " " + label);
        if (const double share = plot.y.shareOf(value); isUpright) {
            drawUpright(value, referencePen, words);
        } else if (share >= 0 && share <= 1) {
            const double y = area.bottom() - share * area.height();
            painter.setPen(referencePen);
            painter.drawLine(QLineF(area.left(), y, area.right(), y));
            labels.addLevel(y, toQt(printable(words)));
        }
    }
    for (const ChartMark& mark : marks) {
        // Faint, since what it speaks of is mostly right under it.
        QColor colour(mark.colour);
        colour.setAlpha(130);
        if (isNote(mark))
            drawUpright(mark.x, QPen(colour, 1), mark.label);
    }
    painter.restore();
}

} // namespace stepwatch::ui
