#pragma once

#include <QCompleter>
#include <QStandardItemModel>
#include <QTreeView>

namespace stepwatch::ui {

/// A drop-down list under a field, which keeps the keyboard while the list is open. Its owner supplies the rows.
class OfferList : public QCompleter {
public:
    OfferList(QWidget* field, const QString& name, int mostInView);

    QTreeView* list() const { return static_cast<QTreeView*>(popup()); }

    void clear() { m_rows->setRowCount(0); }

    /// Adds a row. `remark` is shown in faint type beside the text.
    QStandardItem* add(const QString& text, const QString& remark = {});
    /// Shows the list with `current` as its current row, or -1 for none.
    void open(int width, int current);

private:
    QStandardItemModel* m_rows;
};

} // namespace stepwatch::ui
