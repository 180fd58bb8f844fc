#pragma once

#include <QAbstractTableModel>
#include <QColor>
#include <QSortFilterProxyModel>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch::ui {

struct Cell {
    QString text;
    QString toolTip = {};              ///< Plain text; by default the cell's own text.
    std::optional<double> number = {}; ///< The value that the cell sorts by.
    QColor colour = {};
    QColor swatch = {};
    std::optional<bool> ticked = {};
    QColor ground = {};
    QString icon = {}; ///< An icon shown instead of the text, in `colour`.

    /// What a model answers for this cell. A highlighted one is shaded.
    QVariant data(int role, bool isHighlighted) const;

    bool operator==(const Cell&) const = default;
};

struct TableRow {
    std::string key; ///< Distinct, and the same from one update to the next.
    std::vector<Cell> cells;
};

/// A table that is given all its rows at each update and reports only what differs. A reset would cost the user
/// their selection and scroll position.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    static constexpr int KeyRole = Qt::UserRole;

    explicit TableModel(QStringList headers, QObject* parent)
        : QAbstractTableModel(parent), m_headers(std::move(headers))
    {}

    void setHeaders(const QStringList& headers);

    void setHeaderToolTip(int column, const QString& text) { m_headerToolTips[column] = text; }

    void setRows(std::vector<TableRow> rows);

    /// Shades the row with this key, and no other.
    void highlight(const std::string& key);

    static std::string keyOf(const QModelIndex& index) { return index.data(KeyRole).toByteArray().toStdString(); }

    /// A subclass may make cells on demand, which stay valid until the next call. Its rows then need only their keys.
    virtual const Cell& cell(const QModelIndex& index) const;

    int rowCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }

    int columnCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_headers.size());
    }

    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void tickRequested(const std::string& key, bool ticked);

private:
    void movePersistentRows(const std::function<int(int)>& newRowOf);
    void reorder(std::vector<TableRow> rows);

    QStringList m_headers;
    QHash<int, QString> m_headerToolTips;
    std::vector<TableRow> m_rows;
    std::string m_highlighted;
};

/// Sorts a TableModel by numbers where cells have them, and by natural order otherwise.
class TableSorter : public QSortFilterProxyModel {
public:
    explicit TableSorter(TableModel* table) : QSortFilterProxyModel(table), m_table(table) { setSourceModel(table); }

protected:
    bool lessThan(const QModelIndex& left, const QModelIndex& right) const override;

private:
    TableModel* m_table;
};

} // namespace stepwatch::ui
