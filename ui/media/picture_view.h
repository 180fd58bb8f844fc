#pragma once

#include "ui/media/media_view.h"
#include "ui/media/picture_tiles.h"

namespace stepwatch::ui {

/// Pictures side by side. Enlarged, they zoom and pan together, down to the pixel, and a click shows one by itself.
class PictureView : public MediaView {
    Q_OBJECT

public:
    explicit PictureView(bool isEnlarged);

    Job prepare() override;
    void clear() override;

    const std::vector<PictureTiles::Tile>& tiles() const { return m_tiles->tiles(); }

    /// The line below the pictures.
    QString remarks() const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    QRect area() const;
    std::optional<std::size_t> tileAt(QPointF position) const;
    void zoomAt(QPointF position, double factor);
    void moveTo(std::size_t tile, QPointF share, QPointF position);

    bool m_isEnlarged;
    std::shared_ptr<const PictureTiles> m_tiles = std::make_shared<const PictureTiles>();
    QString m_note;
    PictureTiles::Zoom m_zoom;
    std::optional<std::size_t> m_only;
    QPointF m_pointer{-1, -1};
    std::optional<QPointF> m_pressedAt; ///< Where the mouse was pressed, until the press becomes a drag.
    bool m_hasRemarks = false;
};

} // namespace stepwatch::ui
