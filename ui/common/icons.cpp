#include "ui/common/icons.h"

#include "ui/common/theme.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace stepwatch::ui {
namespace {

/// Draws an SVG at exactly the requested size. `currentColor` becomes the icon's colour, and `ringColor` shows only on
/// a selection.
class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString name, QColor colour, bool keepsColour)
        : m_name(std::move(name)), m_colour(colour), m_keepsColour(keepsColour)
    {}

    QIconEngine* clone() const override { return new TintedIcon(m_name, m_colour, m_keepsColour); }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State state) override
    {
        painter->drawPixmap(area, pixmap(area.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const bool isSelected = mode == QIcon::Selected;
        const QColor colour = isSelected && !m_keepsColour ? QColor(Qt::white)
                              : mode == QIcon::Disabled    ? Theme::current().border
                              : m_colour.isValid()         ? m_colour
                                                           : Theme::current().faintText;
        const QString key =
            QString("%1%2 %3x%4 %5").arg(m_name, colour.name()).arg(size.width()).arg(size.height()).arg(mode);
        QPixmap pixmap;
        QFile file(":/icons/" + m_name + ".svg");
        if (QPixmapCache::find(key, &pixmap) || size.isEmpty() || !file.open(QIODevice::ReadOnly))
            return pixmap;
        pixmap = QPixmap(size);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        QSvgRenderer drawing(file.readAll()
                                 .replace("currentColor", colour.name().toUtf8())
                                 .replace("ringColor", isSelected ? "white" : "none"));
        drawing.setAspectRatioMode(Qt::KeepAspectRatio);
        drawing.render(&painter);
        painter.end();
        QPixmapCache::insert(key, pixmap);
        return pixmap;
    }

private:
    QString m_name;
    QColor m_colour;
    bool m_keepsColour;
};

} // namespace

QIcon themedIcon(const QString& name, const QColor& colour)
{
    return QIcon(new TintedIcon(name, colour, false));
}

QIcon swatchIcon(const QColor& colour)
{
    return QIcon(new TintedIcon("swatch", colour, true));
}

} // namespace stepwatch::ui
