#pragma once

#include "stepwatch/plot/media/chosen_media.h"
#include "ui/common/theme.h"

#include <QImage>
#include <QPainter>

namespace stepwatch::ui {

/// The pictures of one step, decoded to fit an area of a given size. Everything but `paint` is safe on any thread.
class PictureTiles {
public:
    struct Tile {
        std::size_t item = 0;
        QString label;
        QString caption;
        QString problem; ///< An error message that is shown instead of the picture.
        QColor colour;
        QSize size;    ///< The picture's original size.
        QImage fitted; ///< The picture, scaled down to fit its tile.
        QImage whole;  ///< The full-size picture; null unless `keepsWhole` was set and memory allowed.
    };

    struct Options {
        QSize room;
        double pixelRatio = 1;
        int lineHeight = 14;
        bool keepsWhole = false;
        std::optional<std::size_t> only = {}; ///< An item to show by itself.
    };

    /// A zoom that applies to all pictures, so that the same part of each is in view.
    struct Zoom {
        double factor = 1;
        QPointF centre{0.5, 0.5}; ///< As fractions of a picture's width and height.
    };

    PictureTiles() = default;
    PictureTiles(const ReadMedia& media, const Options& options);

    const std::vector<Tile>& tiles() const { return m_tiles; }

    /// The number of pictures that did not fit.
    std::size_t leftOut() const { return m_leftOut; }

    /// `frameOf` is a tile's frame within `area`. `pictureOf` is where its whole picture would lie, which is larger
    /// when zoomed.
    QRectF frameOf(std::size_t tile, const QRectF& area) const;
    QRectF pictureOf(std::size_t tile, const QRectF& area, const Zoom& zoom) const;

    /// Paints the tiles. Text uses the painter's font.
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
