#include "ui/common/list_view.h"

#include "ui/common/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

namespace stepwatch::ui {

ListView::ListView(const QString& name, QString emptyText) : m_emptyText(std::move(emptyText))
{
    setObjectName(name);
    setAccessibleName(name);
    setUniformRowHeights(true);
    setRootIsDecorated(false);
    setAllColumnsShowFocus(true);
    setEditTriggers(NoEditTriggers);
}

void ListView::setEmptyText(const QString& text)
{
    m_emptyText = text;
    viewport()->update();
}

void ListView::fitColumns()
{
    // A stretched last column would never shrink.
    const bool stretches = header()->stretchLastSection();
    header()->setStretchLastSection(false);
    for (int column = 0; column < model()->columnCount(); ++column) {
        const int wanted = std::max(sizeHintForColumn(column), header()->sectionSizeHint(column));
        setColumnWidth(column, std::min(wanted + 10, 380));
    }
    header()->setStretchLastSection(stretches);
}

void ListView::enterFromAbove()
{
    if (!currentIndex().isValid())
        setCurrentIndex(model()->index(0, 0));
    setFocus();
}

void ListView::paintEvent(QPaintEvent* event)
{
    QTreeView::paintEvent(event);
    if (model() != nullptr && model()->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().faintText);
    painter.drawText(viewport()->rect().adjusted(12, 4, -12, -4), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
}

void ListView::keyPressEvent(QKeyEvent* event)
{
    if (!event->matches(QKeySequence::Copy))
        return QTreeView::keyPressEvent(event);
    QStringList lines;
    for (const QModelIndex& row : selectionModel()->selectedRows()) {
        QStringList cells;
        for (int column = 0; column < model()->columnCount(row.parent()); ++column)
            cells << row.siblingAtColumn(column).data().toString();
        lines << cells.join('\t');
    }
    QGuiApplication::clipboard()->setText(lines.join('\n'));
}

} // namespace stepwatch::ui
