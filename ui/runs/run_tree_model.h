#pragma once

#include "stepwatch/engine/run_tree.h"
#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

namespace stepwatch::ui {

/// The list of runs, with a heading row above the runs of each section. A cell is made only when it is drawn, so
/// thousands of runs cost little more than their ids.
class RunTreeModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, State, Started, Result, Columns };

    RunTreeModel(const RunStore& store, const ViewState& view, QObject* parent)
        : QAbstractTableModel(parent), m_store(store), m_view(view)
    {}

    /// Takes the store's present runs. If rows have come, gone or moved, the model is reset.
    void refresh();

    /// These take effect at the next refresh.
    void setOrder(RunOrder order) { m_order = order; }

    void setOpen(int row, bool isOpen) { m_opened[m_sections[m_rows[row].section].key] = isOpen; }

    void openSectionOf(const ListedRun& entry);

    void forgetOpened() { m_opened.clear(); }

    bool isHeading(int row) const { return row >= 0 && row < rowCount() && m_rows[row].run < 0; }

    bool isOpen(int row) const { return m_sections[m_rows[row].section].isOpen; }

    /// The row's run, or all the runs below a heading.
    std::vector<std::string> idsAt(int row) const;
    /// The id of the row's run, or a key of its heading. It stays the same from one refresh to the next.
    const std::string& keyAt(int row) const;
    /// -1 if no row has that key.
    int rowOf(const std::string& key) const;

    int rowCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }

    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : Columns; }

    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void tickRequested(int row, bool ticked);

private:
    struct Section {
        std::string key; ///< Unlike any run's id; empty if the section has no heading.
        bool isOpen = true;
        std::vector<std::string> ids = {};
        Qt::CheckState ticks = Qt::Unchecked;
        std::string title = {};
        std::string newestId = {};
        std::string bestId = {};
        std::size_t newRuns = 0;
    };

    struct Row {
        int section = 0;
        int run = -1; ///< Its place in the section; -1 for the heading.
    };

    Section sectionFor(const RunSection& arranged) const;
    std::array<Cell, Columns> cellsOfHeading(const Section& section) const;
    std::array<Cell, Columns> cellsOfRun(const ListedRun& entry) const;
    const Cell& cell(const QModelIndex& index) const;

    const RunStore& m_store;
    const ViewState& m_view;
    RunTree m_tree;
    RunOrder m_order;
    std::map<std::string, bool> m_opened; ///< By key, the sections that were opened or closed on request.
    std::vector<Section> m_sections;
    std::vector<Row> m_rows;
    /// A view asks for each cell of a row many times in turn, so the last row is kept.
    mutable int m_cachedRow = -1;
    mutable std::array<Cell, Columns> m_cachedCells;
};

} // namespace stepwatch::ui
