#include "ui/media/media_panel.h"

#include "stepwatch/base/text/unicode.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"
#include "ui/media/text_pages.h"

#include <QAbstractTextDocumentLayout>

namespace stepwatch::ui {
namespace {

constexpr int panelLineHeight = 18;
constexpr double panelMargin = 12;
constexpr double panelTitleHeight = 40;

std::shared_ptr<const ReadMedia> rowsAmong(const std::shared_ptr<const ReadMedia>& media)
{
    return media->kind == MediaKind::Image ? std::make_shared<const ReadMedia>() : media;
}

} // namespace

MediaPanel::Content::Content(ReadMedia read, QSizeF panel)
    : media(std::make_shared<const ReadMedia>(std::move(read))), sheet(rowsAmong(media))
{
    constexpr double pixelsToPrint = 4;
    const QSizeF room = panel - QSizeF(2 * panelMargin, panelTitleHeight + panelMargin);
    if (media->kind == MediaKind::Image)
        tiles = PictureTiles(*media, {room.toSize(), pixelsToPrint, panelLineHeight});
}

MediaPanel::MediaPanel(std::shared_ptr<const Content> content, const QRectF& area, const std::string& title)
    : m_content(std::move(content)), m_area(area),
      m_inside(area.adjusted(panelMargin, title.empty() ? panelMargin : panelTitleHeight, -panelMargin, -panelMargin)),
      m_title(toQt(printable(title)))
{
    constexpr std::size_t mostRows = 60;
    m_page.setDefaultFont(chartFont(12));
    TextPages pages(m_page, Theme::light(), true, m_content->media->kind == MediaKind::Text ? 8000 : 300);
    if (m_content->media->kind == MediaKind::Text)
        pages.addTexts(*m_content->media, mostRows);
    else
        pages.addTable(m_content->sheet, mostRows);
    m_page.setTextWidth(m_inside.width());
    m_isCut =
        pages.isCut() || m_page.size().height() > m_inside.height() || m_page.size().width() > m_inside.width() + 1;
}

std::vector<std::string> MediaPanel::warnings() const
{
    std::vector<std::string> all{m_content->media->note};
    if (m_isCut || m_content->tiles.leftOut() > 0)
        all.emplace_back("there is no room for all of it; make the figure larger, or draw fewer runs");
    for (const PictureTiles::Tile& tile : m_content->tiles.tiles())
        all.push_back(tile.problem.toStdString());
    std::erase(all, "");
    return all;
}

void MediaPanel::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/)
{
    const Theme& theme = Theme::light();
    const bool isSheet = m_content->media->kind == MediaKind::Table || m_content->media->kind == MediaKind::Audio;
    painter->setPen(theme.text);
    painter->setFont(chartFont(15, true));
    painter->drawText(m_area.adjusted(0, 8, 0, 0), Qt::AlignHCenter,
                      painter->fontMetrics().elidedText(m_title, Qt::ElideMiddle, qRound(m_inside.width())));
    painter->setFont(chartFont(12));
    if (isSheet && !m_title.isEmpty())
        painter->drawText(m_area.adjusted(0, 26, 0, 0), Qt::AlignHCenter, toQt(printable(m_content->sheet.remarks())));
    m_content->tiles.paint(*painter, m_inside, {}, theme);
    QAbstractTextDocumentLayout::PaintContext context;
    context.palette.setColor(QPalette::Text, theme.text);
    context.clip = QRectF({}, m_inside.size());
    painter->save();
    painter->translate(m_inside.topLeft());
    painter->setClipRect(context.clip, Qt::IntersectClip);
    m_page.documentLayout()->draw(painter, context);
    painter->restore();
    if (m_isCut)
        painter->drawText(m_area.adjusted(0, 0, -panelMargin, 0), Qt::AlignBottom | Qt::AlignRight, "…");
}

} // namespace stepwatch::ui
