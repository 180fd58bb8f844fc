#include "ui/charts/map_layer.h"

#include <cstring>

namespace stepwatch::ui {
namespace {

QRgb laidOver(QRgb colour, QColor ground)
{
    const QRgb top = qPremultiply(colour);
    const QRgb rest =
        qPremultiply(qRgba(ground.red(), ground.green(), ground.blue(), ground.alpha() * (255 - qAlpha(colour)) / 255));
    const auto sum = [&](int (*channel)(QRgb)) { return std::min(channel(top) + channel(rest), 255); };
    return qRgba(sum(qRed), sum(qGreen), sum(qBlue), sum(qAlpha));
}

} // namespace

void paintMapCells(QImage& image, int columns, const LayerMap& map, QColor ground)
{
    if (map.stripes() == 0)
        return image.fill(ground);
    std::vector<QRgb> palette = map.palette();
    for (QRgb& colour : palette)
        colour = laidOver(colour, ground);
    std::vector<int> cellOfColumn(static_cast<std::size_t>(columns));
    for (int column = 0; column < columns; ++column)
        cellOfColumn[column] = static_cast<int>((column + 0.5) * map.cellsAcross() / columns);

    int painted = -1;
    for (int row = 0; row < image.height(); ++row) {
        auto* const pixels = reinterpret_cast<QRgb*>(image.scanLine(row));
        const auto stripe = static_cast<int>((row + 0.5) * map.stripes() / image.height());
        if (std::exchange(painted, stripe) == stripe) {
            std::memcpy(pixels, image.constScanLine(row - 1), sizeof(QRgb) * cellOfColumn.size());
            continue;
        }
        const std::uint8_t* const shades = map.shades().data() + std::ptrdiff_t{stripe} * map.cellsAcross();
        std::ranges::transform(cellOfColumn, pixels, [&](int cell) { return palette[shades[cell]]; });
    }
}

} // namespace stepwatch::ui
