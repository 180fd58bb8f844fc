#include "ui/media/picture_tiles.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/pictures.h"
#include "stepwatch/base/text/unicode.h"
#include "ui/common/text.h"

#include <QBuffer>
#include <QImageReader>

namespace stepwatch::ui {
namespace {

constexpr double tileGap = 6;
constexpr double leastTileSide = 36;
constexpr double leastLabelWidth = 96;

Result<QImage> decodedPicture(const std::string& bytes)
{
    const Result<PictureHeader> header = PictureHeader::fitToDecode(bytes);
    if (!header)
        return failure(header.error());
    QByteArray data = QByteArray::fromRawData(bytes.data(), std::ssize(bytes));
    QBuffer buffer(&data);
    // Force the format whose size was checked. Left to guess, Qt would also draw SVG, which can load other files.
    QImageReader reader(&buffer, QByteArray(header->format.data(), std::ssize(header->format)));
    reader.setAutoDetectImageFormat(false);
    const QImage image = reader.read();
    if (!image.isNull())
        return image.convertToFormat(image.hasAlphaChannel() ? QImage::Format_ARGB32 : QImage::Format_RGB32);
    if (!QImageReader::supportedImageFormats().contains(reader.format()))
        return failure("Qt has no reader for " + std::string(header->format) +
                       " here; it is in qt6-image-formats-plugins");
    return failure("the picture is damaged or cut short");
}

QSizeF shapeOfFirstPicture(const ReadMedia& media)
{
    for (const Result<MediaContent>& content : media.contents) {
        if (const auto header = content ? PictureHeader::fitToDecode(content->bytes) : failure(""))
            return {static_cast<double>(header->width), static_cast<double>(header->height)};
    }
    return {2, 1};
}

} // namespace

PictureTiles::PictureTiles(const ReadMedia& media, const Options& options) : m_lineHeight(options.lineHeight)
{
    m_hasCaptions = std::ranges::any_of(
        media.contents, [](const Result<MediaContent>& content) { return content && !content->caption.empty(); });
    // If not all pictures fit, each run gets its first picture before any gets its second.
    std::vector<std::pair<std::size_t, std::size_t>> turns;
    for (std::size_t i = 0; i < media.items.size(); ++i) {
        const bool isSameRun = !turns.empty() && media.items[i].runId == media.items[i - 1].runId;
        if (options.only.value_or(i) == i || options.only >= media.items.size())
            turns.emplace_back(isSameRun ? turns.back().first + 1 : 0, i);
    }
    std::ranges::sort(turns);
    const std::size_t perRun = turns.empty() ? 0 : turns.back().first + 1;
    arrange(turns.size(), perRun > 1 && perRun < turns.size() ? perRun : 0, shapeOfFirstPicture(media), options.room);
    turns.resize(turns.size() - m_leftOut);
    std::ranges::sort(turns, {}, &std::pair<std::size_t, std::size_t>::second);

    const QSize room =
        (frameSize(turns.size(), m_columns, options.room) * options.pixelRatio).toSize().expandedTo({1, 1});
    std::size_t pixelsKept = 0;
    for (const auto& [turn, i] : turns) {
        const Result<MediaContent>& content = media.contents[i];
        const Result<QImage> image = content ? decodedPicture(content->bytes) : failure(content.error());
        Tile& tile = m_tiles.emplace_back(
            Tile{i, toQt(printable(media.items[i].label())), content ? toQt(printable(content->caption)) : QString(),
                 image ? QString() : toQt(image.error().message), QColor(media.items[i].colour)});
        if (!image)
            continue;
        tile.size = image->size();
        const bool isTooLarge = image->width() > room.width() || image->height() > room.height();
        tile.fitted = isTooLarge ? image->scaled(tile.size.scaled(room, Qt::KeepAspectRatio).expandedTo({1, 1}),
                                                 Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                                 : *image;
        pixelsKept += static_cast<std::size_t>(image->width()) * static_cast<std::size_t>(image->height());
        tile.whole = options.keepsWhole && pixelsKept <= limits::picturePixels ? *image : QImage();
    }
}

QSizeF PictureTiles::frameSize(std::size_t count, int columns, QSizeF room) const
{
    const int rows = std::max(1, (static_cast<int>(count) + columns - 1) / columns);
    return {(room.width() + tileGap) / columns - tileGap,
            (room.height() + tileGap) / rows - tileGap - m_lineHeight * (m_hasCaptions ? 2 : 1)};
}

void PictureTiles::arrange(std::size_t count, std::size_t perRun, QSizeF shape, QSize room)
{
    const auto sideWith = [&](std::size_t shown, int columns) {
        const QSizeF frame = frameSize(shown, columns, room);
        const QSizeF picture = shape.scaled(frame, Qt::KeepAspectRatio);
        // A row for each run is worth somewhat smaller pictures.
        const double merit = shown == count && static_cast<std::size_t>(columns) == perRun ? 1.4 : 1;
        const bool fits = !frame.isEmpty() && (columns == 1 || frame.width() >= leastLabelWidth);
        return fits ? merit * std::max(picture.width(), picture.height()) : 0;
    };
    for (std::size_t shown = count; shown > 0; --shown) {
        m_leftOut = count - shown;
        m_columns = 1;
        for (int columns = 2; columns <= static_cast<int>(shown); ++columns)
            m_columns = sideWith(shown, columns) > sideWith(shown, m_columns) ? columns : m_columns;
        if (sideWith(shown, m_columns) >= leastTileSide)
            return;
    }
}

QRectF PictureTiles::frameOf(std::size_t tile, const QRectF& area) const
{
    const QSizeF size = frameSize(m_tiles.size(), m_columns, area.size());
    const auto [row, column] = std::div(static_cast<int>(tile), m_columns);
    const double rowHeight = size.height() + tileGap + m_lineHeight * (m_hasCaptions ? 2 : 1);
    return {area.topLeft() + QPointF(column * (size.width() + tileGap), row * rowHeight + m_lineHeight), size};
}

QRectF PictureTiles::pictureOf(std::size_t tile, const QRectF& area, const Zoom& zoom) const
{
    const QRectF frame = frameOf(tile, area);
    const QSizeF size = QSizeF(m_tiles[tile].size).scaled(frame.size(), Qt::KeepAspectRatio) * zoom.factor;
    const auto startOf = [](double start, double room, double length, double centre) {
        return length <= room ? start : std::clamp(start + room / 2 - centre * length, start + room - length, start);
    };
    return {{startOf(frame.left(), frame.width(), size.width(), zoom.centre.x()),
             startOf(frame.top(), frame.height(), size.height(), zoom.centre.y())},
            size};
}

void PictureTiles::paintWords(QPainter& painter, const Tile& tile, const QRectF& frame, const QRectF& shown,
                              const Theme& theme) const
{
    const auto writeLine = [&](const QRectF& line, const QString& text, Qt::TextElideMode mode) {
        painter.drawText(line, Qt::AlignVCenter | Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(text, mode, static_cast<int>(line.width())));
    };
    painter.fillRect(QRectF(frame.left(), frame.top() - m_lineHeight / 2.0 - 4, 7, 7), tile.colour);
    painter.setPen(theme.text);
    writeLine({frame.left() + 10, frame.top() - m_lineHeight, frame.width() - 10, m_lineHeight - 1.0}, tile.label,
              Qt::ElideLeft);
    painter.setPen(theme.faintText);
    writeLine({frame.left(), shown.bottom(), frame.width(), 1.0 * m_lineHeight}, tile.caption, Qt::ElideRight);
}

void PictureTiles::paint(QPainter& painter, const QRectF& area, const Zoom& zoom, const Theme& theme) const
{
    for (std::size_t i = 0; i < m_tiles.size(); ++i) {
        const Tile& tile = m_tiles[i];
        const QRectF frame = frameOf(i, area);
        if (!tile.problem.isEmpty()) {
            paintWords(painter, tile, frame, frame, theme);
            painter.fillRect(frame, theme.grid);
            painter.setPen(theme.warning);
            QTextOption wrapped(Qt::AlignTop);
            painter.save();
            painter.setClipRect(frame, Qt::IntersectClip);
            wrapped.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
            painter.drawText(frame.adjusted(5, 3, -5, -3), tile.problem, wrapped);
            painter.restore();
            continue;
        }
        const QRectF picture = pictureOf(i, area, zoom);
        const QImage& image = zoom.factor > 1 && !tile.whole.isNull() ? tile.whole : tile.fitted;
        paintWords(painter, tile, frame, picture & frame, theme);
        painter.save();
        painter.setClipRect(frame, Qt::IntersectClip);
        // Pixels that are enlarged stay squares.
        painter.setRenderHint(QPainter::SmoothPixmapTransform, picture.width() < 1.5 * image.width());
        painter.drawImage(picture, image);
        painter.restore();
    }
}

} // namespace stepwatch::ui
