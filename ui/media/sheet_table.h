#pragma once

#include "stepwatch/plot/media/sheet.h"

#include <QTableView>

namespace stepwatch::ui {

/// Shows the rows of a sheet in an order that the caller supplies. Copying gives their full texts, separated by tabs.
class SheetTable : public QTableView {
public:
    SheetTable();

    void showRows(std::shared_ptr<const Sheet> sheet, std::vector<std::size_t> order);

    /// The current row; null if there is none.
    const Sheet::Row* currentRow() const;

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    class Model;

    void fitColumns();

    Model* m_model;
};

} // namespace stepwatch::ui
