#pragma once

#include <QTreeView>

namespace stepwatch::ui {

/// A table or tree that explains itself when it is empty, and copies its selected rows under their header.
class ListView : public QTreeView {
public:
    ListView(const QString& name, QString emptyText);

    void setEmptyText(const QString& text);

    /// Sizes each column to its contents, within reason.
    void fitColumns();
    /// Takes the keyboard focus, and moves to the first row unless there is a current row.
    void enterFromAbove();

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString m_emptyText;
};

} // namespace stepwatch::ui
