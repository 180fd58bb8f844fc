#include "ui/charts/legend_strip.h"

#include "stepwatch/plot/short_labels.h"
#include "ui/charts/labels.h"
#include "ui/charts/shape_painter.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

double LegendStrip::sampleWidth(const Item& item)
{
    return item.isNote ? 0 : item.key.colour && item.key.dashes == 0 ? 11 : 30;
}

LegendStrip::LegendStrip(std::span<const LegendKey> keys, std::span<const std::string> notes, double width,
                         int mostLines)
{
    std::vector<Item> items;
    for (const std::string& note : notes)
        items.push_back({{note}, true});
    const double roomForCount = Labels::width("+ 999 more");
    std::vector<std::string> groups;
    for (const LegendKey& key : keys.first(std::min<std::size_t>(keys.size(), 32))) {
        if (key.isCategory)
            groups.push_back(key.label);
    }
    groups = shortenedApart(groups, [&](const std::string& text) {
        return Labels::elided(text, width - roomForCount - 11, Qt::ElideMiddle);
    });
    auto group = groups.begin();
    for (const LegendKey& key : keys) {
        items.push_back({key});
        if (key.isCategory && group != groups.end())
            items.back().key.label = *group++;
    }
    double left = 0;
    int line = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
        Item& item = items[i];
        const auto roomOn = [&](int which) {
            return width - (which + 1 == mostLines && i + 1 < items.size() ? roomForCount : 0);
        };
        const double wanted = sampleWidth(item) + Labels::width(item.key.label);
        if (left > 0 && left + wanted > roomOn(line)) {
            if (line + 1 == mostLines) {
                m_items.push_back({{"+ " + std::to_string(items.size() - i) + " more"}, true, left, line});
                return;
            }
            left = 0;
            ++line;
        }
        item.key.label = Labels::elided(item.key.label, roomOn(line) - sampleWidth(item), Qt::ElideMiddle);
        m_items.push_back({item.key, item.isNote, left, line});
        left += sampleWidth(item) + Labels::width(item.key.label) + 10;
    }
}

void LegendStrip::paint(QPainter& painter, QPointF topLeft) const
{
    const Theme& theme = Theme::current();
    Labels words(painter, theme.text);
    Labels notes(painter, theme.warning);
    for (const Item& item : m_items) {
        const QPointF start = topLeft + QPointF(item.left, (item.line + 0.5) * Labels::height());
        const QColor colour = item.key.colour ? QColor(*item.key.colour) : theme.text;
        if (!item.isNote && sampleWidth(item) < 20) {
            painter.fillRect(QRectF(start - QPointF(0, 4), QSizeF(8, 8)).toRect(), colour);
        } else if (!item.isNote) {
            painter.setPen(penOf(sampleOf({item.key}, {26, 8}), theme));
            painter.drawLine(start.toPoint(), start.toPoint() + QPoint(26, 0));
        }
        (item.isNote ? notes : words).add(start + QPointF(sampleWidth(item), 0), {0, 0.5}, item.key.label);
    }
}

} // namespace stepwatch::ui
