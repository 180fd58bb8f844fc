#include "ui/media/picture_view.h"

#include "ui/common/fonts.h"
#include "ui/common/text.h"

#include <QMouseEvent>
#include <QToolTip>
#include <QtMath>

namespace stepwatch::ui {
namespace {

QPointF shareOf(QPointF position, const QRectF& picture)
{
    return {(position.x() - picture.left()) / picture.width(), (position.y() - picture.top()) / picture.height()};
}

} // namespace

PictureView::PictureView(bool isEnlarged) : m_isEnlarged(isEnlarged), m_hasRemarks(isEnlarged)
{
    setAccessibleName(tr("Pictures"));
    setMouseTracking(isEnlarged);
    setFocusPolicy(isEnlarged ? Qt::StrongFocus : Qt::NoFocus);
    setFont(labelFont());
}

QRect PictureView::area() const
{
    return rect().adjusted(0, 0, 0, m_hasRemarks ? -fontMetrics().height() - 2 : 0);
}

MediaView::Job PictureView::prepare()
{
    const PictureTiles::Options options{area().size(), devicePixelRatioF(), fontMetrics().height() + 2, m_isEnlarged,
                                        m_only};
    return [this, options](const std::shared_ptr<const ReadMedia>& media) -> Showing {
        return [this, tiles = std::make_shared<const PictureTiles>(*media, options), note = toQt(media->note)] {
            m_tiles = tiles;
            m_note = note;
            if (!remarks().isEmpty() && !m_tiles->tiles().empty() && !m_hasRemarks) {
                m_hasRemarks = true;
                emit outdated();
            }
            update();
        };
    };
}

void PictureView::clear()
{
    m_tiles = std::make_shared<const PictureTiles>();
    m_note.clear();
    m_zoom = {};
    m_only.reset();
    m_hasRemarks = m_isEnlarged;
    update();
}

std::optional<std::size_t> PictureView::tileAt(QPointF position) const
{
    for (std::size_t i = 0; i < tiles().size(); ++i) {
        if (m_tiles->frameOf(i, area()).contains(position))
            return i;
    }
    return std::nullopt;
}

QString PictureView::remarks() const
{
    QStringList parts;
    if (m_tiles->leftOut() > 0)
        parts << (m_isEnlarged ? tr("no room for %1 more") : tr("%1 more when enlarged")).arg(m_tiles->leftOut());
    if (!m_note.isEmpty())
        parts << m_note;
    const std::optional<std::size_t> place = m_isEnlarged ? tileAt(m_pointer) : std::nullopt;
    if (place && tiles()[*place].problem.isEmpty()) {
        const PictureTiles::Tile& tile = tiles()[*place];
        const QRectF picture = m_tiles->pictureOf(*place, area(), m_zoom);
        const QPointF share = shareOf(m_pointer, picture);
        const QPoint pixel(qFloor(share.x() * tile.size.width()), qFloor(share.y() * tile.size.height()));
        parts << tr("%1 × %2 at %3%")
                     .arg(tile.size.width())
                     .arg(tile.size.height())
                     .arg(qRound(100 * picture.width() / tile.size.width()));
        if (const QRgb colour = tile.whole.valid(pixel) ? tile.whole.pixel(pixel) : 0; tile.whole.valid(pixel))
            parts << tr("x %1, y %2: red %3, green %4, blue %5")
                         .arg(pixel.x())
                         .arg(pixel.y())
                         .arg(qRed(colour))
                         .arg(qGreen(colour))
                         .arg(qBlue(colour));
        else if (tile.whole.isNull())
            parts << tr("click it to see every pixel");
    } else if (m_isEnlarged && !tiles().empty()) {
        parts << (m_only ? tr("Scroll to zoom, drag to move, and click to see all again")
                         : tr("Scroll to zoom, drag to move, and click a picture to see it alone"));
    }
    return parts.join(" · ");
}

void PictureView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    m_tiles->paint(painter, area(), m_zoom, Theme::current());
    painter.setPen(Theme::current().faintText);
    painter.drawText(rect(), tiles().empty() ? Qt::AlignCenter : Qt::AlignBottom,
                     fontMetrics().elidedText(remarks(), Qt::ElideRight, width()));
}

void PictureView::resizeEvent(QResizeEvent* /*event*/)
{
    emit outdated();
}

/// Pans so that the point `share` of a picture is under `position`, as far as its frame allows.
void PictureView::moveTo(std::size_t tile, QPointF share, QPointF position)
{
    const QRectF frame = m_tiles->frameOf(tile, area());
    const QSizeF size = m_tiles->pictureOf(tile, area(), m_zoom).size();
    m_zoom.centre = share + shareOf(frame.center(), QRectF(position, size));
    update();
}

void PictureView::zoomAt(QPointF position, double factor)
{
    constexpr double widestPixel = 64;
    const std::size_t tile = tileAt(position).value_or(0);
    if (tiles().empty() || !tiles()[tile].problem.isEmpty())
        return;
    const QRectF picture = m_tiles->pictureOf(tile, area(), m_zoom);
    m_zoom.factor =
        std::max(1.0, m_zoom.factor * std::min(factor, widestPixel * tiles()[tile].size.width() / picture.width()));
    moveTo(tile, shareOf(position, picture), position);
}

void PictureView::wheelEvent(QWheelEvent* event)
{
    event->setAccepted(m_isEnlarged);
    if (m_isEnlarged)
        zoomAt(m_pointer = event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void PictureView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    event->setAccepted(!tiles().empty() && (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus));
    if (event->isAccepted())
        zoomAt(m_tiles->frameOf(0, area()).center(), key == Qt::Key_Minus ? 0.5 : 2);
}

void PictureView::mousePressEvent(QMouseEvent* event)
{
    event->setAccepted(m_isEnlarged && event->button() == Qt::LeftButton);
    m_pointer = event->position();
    m_pressedAt = event->isAccepted() ? std::optional(m_pointer) : std::nullopt;
}

void PictureView::mouseMoveEvent(QMouseEvent* event)
{
    const QPointF before = std::exchange(m_pointer, event->position());
    const std::optional<std::size_t> tile = tileAt(before);
    if (m_pressedAt && (*m_pressedAt - m_pointer).manhattanLength() > 4)
        m_pressedAt.reset();
    if (m_isEnlarged && tile && tiles()[*tile].problem.isEmpty() && event->buttons().testFlag(Qt::LeftButton))
        moveTo(*tile, shareOf(before, m_tiles->pictureOf(*tile, area(), m_zoom)), m_pointer);
    update(QRect(area().bottomLeft(), rect().bottomRight()));
}

void PictureView::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<std::size_t> tile = tileAt(event->position());
    const std::optional<QPointF> pressedAt = std::exchange(m_pressedAt, std::nullopt);
    if (!pressedAt || !tile)
        return;
    m_only = m_only || tiles().size() == 1 ? std::nullopt : std::optional(tiles()[*tile].item);
    emit outdated();
}

void PictureView::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    m_zoom = {};
    update();
    if (!m_isEnlarged)
        emit enlargementRequested();
}

bool PictureView::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return MediaView::event(event);
    const auto* const help = static_cast<QHelpEvent*>(event);
    QStringList lines;
    if (const std::optional<std::size_t> place = tileAt(help->pos()))
        lines = {tiles()[*place].label, tiles()[*place].caption, tiles()[*place].problem};
    lines.removeAll({});
    QToolTip::showText(help->globalPos(), plainToolTip(lines.join('\n')), this);
    return true;
}

} // namespace stepwatch::ui
