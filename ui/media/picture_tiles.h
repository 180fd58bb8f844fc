#pragma once

#include "stepwatch/plot/media/moment.h"
#include "ui/common/theme.h"

#include <QImage>
#include <QPainter>

namespace stepwatch::ui {

/// The pictures of one step, decoded for a place of some size. All but `paint` is safe on any thread.
class PictureTiles {
public:
    struct Tile {
        std::size_t item = 0;
        QString label;
        QString caption;
        QString problem; ///< Stands in its place.
        QColor colour;
        QSize size;    ///< As it was logged.
        QImage fitted; ///< No larger than its place.
        QImage whole;  ///< Null unless it was asked for, and there was memory to spare.
    };

    struct Options {
        QSize room;
        double pixelRatio = 1;
        int lineHeight = 14;
        bool keepsWhole = false;
        std::optional<std::size_t> only = {}; ///< An item to show by itself.
    };

    /// The same part of each picture is in view.
    struct Zoom {
        double factor = 1;
        QPointF centre{0.5, 0.5}; ///< In shares of its width and height.
    };

    PictureTiles() = default;
    PictureTiles(const ReadMedia& media, const Options& options);

    const std::vector<Tile>& tiles() const { return m_tiles; }

    /// How many had no room.
    std::size_t leftOut() const { return m_leftOut; }

    /// The place of a tile's picture in `area`; and where the whole of it would lie, which a zoom makes larger.
    QRectF frameOf(std::size_t tile, const QRectF& area) const;
    QRectF pictureOf(std::size_t tile, const QRectF& area, const Zoom& zoom) const;

    /// Text is in the painter's font.
    void paint(QPainter& painter, const QRectF& area, const Zoom& zoom, const Theme& theme) const;

private:
    void arrange(std::size_t count, std::size_t perRun, QSizeF shape, QSize room);
    QSizeF frameSize(std::size_t count, int columns, QSizeF room) const;
    void paintWords(QPainter& painter, const Tile& tile, const QRectF& frame, const QRectF& shown,
                    const Theme& theme) const;

    std::vector<Tile> m_tiles;
    std::size_t m_leftOut = 0;
    int m_columns = 1;
    int m_lineHeight = 0;
    bool m_hasCaptions = false;
};

} // namespace stepwatch::ui
