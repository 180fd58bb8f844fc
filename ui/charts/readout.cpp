#include "ui/charts/readout.h"

#include "ui/charts/labels.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {
namespace {

struct ReadoutRow {
    QColor colour;
    std::array<std::string, 3> cells; ///< Name, value, and the point's own step where it differs.
    bool pointed = false;
};

std::vector<ReadoutRow> readoutRows(std::vector<Reading> readings, const QRectF& area, std::size_t room, Step usualStep,
                                    const ReadoutOptions& options)
{
    const std::size_t count = readings.size();
    if (count > room) {
        std::ranges::stable_partition(
            readings, [&](const Reading& reading) { return reading.curve->run->id == options.pointedRun; });
        readings.resize(room - 1);
    }
    const QFontMetrics metrics(labelFont());
    std::vector<ReadoutRow> rows;
    for (const auto& [curve, point, x] : readings) {
        const QString name = options.detailed ? metrics.elidedText(toQt(curve->label), Qt::ElideMiddle,
                                                                   static_cast<int>(area.width() * 0.3))
                                              : QString();
        rows.push_back({QColor(curve->colour),
                        {name.toStdString(), shortNumber(point.value),
                         point.step == usualStep ? "" : "@" + groupedNumber(point.step)},
                        options.detailed && curve->run->id == options.pointedRun});
    }
    if (count > rows.size())
        rows.push_back({Qt::transparent, {"", "+" + std::to_string(count - rows.size()), ""}});
    return rows;
}

void paintReadoutBox(QPainter& painter, const QRectF& area, double crosshair, const std::string& heading,
                     const std::vector<ReadoutRow>& rows, double lineHeight)
{
    const Theme& theme = Theme::current();
    std::array<double, 3> widths{};
    for (const ReadoutRow& row : rows) {
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths[i] = std::max(widths[i], row.cells[i].empty() ? 0 : cachedLabel(row.cells[i]).size().width() + 7);
    }
    const double width = std::max(15 + widths[0] + widths[1] + widths[2],
                                  heading.empty() ? 0 : cachedLabel(heading).size().width() + 10);
    const double left = crosshair + 10 + width <= area.right() ? crosshair + 10 : std::max(crosshair - 10 - width, 2.0);
    const QRect box =
        QRectF(left, area.top(), width, lineHeight * static_cast<double>(rows.size() + (heading.empty() ? 0 : 1)) + 4)
            .toRect();
    QColor ground = theme.card;
    ground.setAlpha(232);
    painter.fillRect(box, ground);
    painter.setPen(theme.border);
    painter.drawRect(box);
    double top = box.top() + 2;
    painter.setPen(theme.text);
    if (!heading.empty())
        drawLabel(painter, {box.left() + 5.0, std::exchange(top, top + lineHeight)}, {}, heading);
    for (const ReadoutRow& row : rows) {
        if (row.pointed)
            painter.fillRect(QRectF(box.left() + 1, top, box.width() - 1, lineHeight), theme.grid);
        painter.fillRect(QRectF(box.left() + 5, top + lineHeight / 2 - 3, 6, 6), row.colour);
        double x = box.left() + 15;
        for (std::size_t i = 0; i < widths.size(); x += widths[i++]) {
            if (!row.cells[i].empty())
                drawLabel(painter, {x, top}, {}, row.cells[i]);
        }
        top += lineHeight;
    }
}

} // namespace

void paintReadout(QPainter& painter, const QRectF& area, const Plot& plot, const ChartContent& content,
                  const ReadoutOptions& options)
{
    const auto columnOf = [&](double x) { return area.left() + plot.x.shareOf(x) * area.width(); };
    const double crosshair = columnOf(options.x);
    const std::vector<Reading> readings = readingsAt(content, options.x);
    if (!(crosshair >= area.left() && crosshair <= area.right()) || readings.empty())
        return;
    painter.fillRect(QRectF(std::floor(crosshair), area.top(), 1, area.height()), Theme::current().faintText);
    for (const Reading& reading : readings) {
        const QPointF at(columnOf(reading.x), area.bottom() - plot.y.shareOf(reading.point.value) * area.height());
        if (std::isfinite(at.y()) && area.contains(at))
            painter.fillRect(QRectF(at - QPointF(2, 2), QSizeF(5, 5)).toRect(), QColor(reading.curve->colour));
    }
    const Reading& nearest = *std::ranges::min_element(
        readings, {}, [&](const Reading& reading) { return std::abs(reading.x - options.x); });
    std::string heading;
    if (options.detailed || std::abs(columnOf(nearest.x) - crosshair) > 2)
        heading = (options.unit == TickUnit::Step ? "" : positionText(nearest.x, options.unit) + ", ") + "step " +
                  groupedNumber(nearest.point.step);
    const double lineHeight = QFontMetrics(labelFont()).height();
    const auto room = static_cast<std::size_t>(std::max(2.0, (area.height() + 16) / lineHeight - 1));
    paintReadoutBox(painter, area, crosshair, heading, readoutRows(readings, area, room, nearest.point.step, options),
                    lineHeight);
}

} // namespace stepwatch::ui
