#pragma once

#include "stepwatch/plot/media/sheet.h"

#include <QTableView>

namespace stepwatch::ui {

/// The rows of a sheet, in an order that was worked out elsewhere. Copying gives their whole texts, parted by tabs.
class SheetTable : public QTableView {
public:
    SheetTable();

    void showRows(std::shared_ptr<const Sheet> sheet, std::vector<std::size_t> order);

    /// Null for none.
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
