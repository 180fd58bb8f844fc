#include "ui/common/list_view.h"

#include "stepwatch/base/text/tab_separated.h"
#include "ui/common/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

#include <map>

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
    // By their paths from the root, so that they come in the order in which they are shown.
    std::map<std::vector<int>, QModelIndex> selected;
    for (const QModelIndex& row : selectionModel()->selectedRows()) {
        std::vector<int> path;
        for (QModelIndex step = row; step.isValid(); step = step.parent())
            path.insert(path.begin(), step.row());
        selected[path] = row;
    }
    if (selected.empty())
        return;
    std::vector<std::string> lines;
    const auto addRow = [&](const auto& textIn) {
        std::vector<std::string> cells;
        for (int place = 0; place < header()->count(); ++place) {
            if (const int column = header()->logicalIndex(place); !isColumnHidden(column))
                cells.push_back(textIn(column).toString().toStdString());
        }
        lines.push_back(tabSeparated(std::move(cells)));
    };
    if (!isHeaderHidden())
        addRow([this](int column) { return model()->headerData(column, Qt::Horizontal); });
    for (const auto& entry : selected) {
        addRow([&](int column) {
            // A cell that shows an icon has its words in the accessible text.
            const QModelIndex cell = entry.second.siblingAtColumn(column);
            return cell.data(cell.data().toString().isEmpty() ? Qt::AccessibleTextRole : Qt::DisplayRole);
        });
    }
    QGuiApplication::clipboard()->setText(QString::fromStdString(joined(lines, "\n")));
}

} // namespace stepwatch::ui
