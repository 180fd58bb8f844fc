#pragma once

#include "stepwatch/plot/media/sheet.h"
#include "ui/media/picture_tiles.h"

#include <QGraphicsItem>
#include <QTextDocument>

namespace stepwatch::ui {

/// Pictures, texts or rows as a panel of a figure.
class MediaPanel : public QGraphicsItem {
public:
    /// The part of the panel that can be prepared on any thread.
    struct Content {
        Content(ReadMedia read, QSizeF panel);

        std::shared_ptr<const ReadMedia> media;
        Sheet sheet;
        PictureTiles tiles;
    };

    /// An empty `title` hides the title.
    MediaPanel(std::shared_ptr<const Content> content, const QRectF& area, const std::string& title);

    /// Warnings about what the panel has to leave out.
    std::vector<std::string> warnings() const;

    QRectF boundingRect() const override { return m_area; }

    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    std::shared_ptr<const Content> m_content;
    QRectF m_area;
    QRectF m_inside;
    QString m_title;
    QTextDocument m_page;
    bool m_isCut = false;
};

} // namespace stepwatch::ui
