#pragma once

#include <QCompleter>
#include <QStandardItemModel>
#include <QTreeView>

namespace stepwatch::ui {

/// A list that drops down from a field while the typing goes on there. Its owner chooses the rows.
class OfferList : public QCompleter {
public:
    OfferList(QWidget* field, const QString& name, int mostInView);

    QTreeView* list() const { return static_cast<QTreeView*>(popup()); }

    void clear() { m_rows->setRowCount(0); }

    /// The remark stands faintly beside the text.
    QStandardItem* add(const QString& text, const QString& remark = {});
    /// With `current` as its current row, or -1 for none.
    void open(int width, int current);

private:
    QStandardItemModel* m_rows;
};

} // namespace stepwatch::ui
