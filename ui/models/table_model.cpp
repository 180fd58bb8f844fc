#include "ui/models/table_model.h"

#include "stepwatch/base/text/text.h"
#include "ui/common/icons.h"
#include "ui/common/text.h"

#include <cmath>

namespace stepwatch::ui {

QVariant Cell::data(int role, bool isHighlighted) const
{
    switch (role) {
    case Qt::DisplayRole:
        return icon.isEmpty() ? text : QString();
    case Qt::AccessibleTextRole:
        return text;
    case Qt::ToolTipRole:
        return plainToolTip(toolTip.isEmpty() ? text : toolTip);
    case Qt::ForegroundRole:
        return colour.isValid() ? colour : QVariant();
    case Qt::BackgroundRole:
        return isHighlighted ? QColor(47, 111, 181, 56) : ground.isValid() ? ground : QVariant();
    case Qt::DecorationRole:
        return swatch.isValid() ? swatchIcon(swatch) : !icon.isEmpty() ? themedIcon(icon, colour) : QVariant();
    case Qt::CheckStateRole:
        return ticked ? QVariant(*ticked ? Qt::Checked : Qt::Unchecked) : QVariant();
    default:
        return {};
    }
}

void TableModel::setHeaders(const QStringList& headers)
{
    const int before = columnCount();
    const int after = static_cast<int>(headers.size());
    if (headers == m_headers)
        return;
    if (after > before)
        beginInsertColumns({}, before, after - 1);
    else if (after < before)
        beginRemoveColumns({}, after, before - 1);
    m_headers = headers;
    if (after > before)
        endInsertColumns();
    else if (after < before)
        endRemoveColumns();
    if (after > 0)
        emit headerDataChanged(Qt::Horizontal, 0, after - 1);
}

void TableModel::movePersistentRows(const std::function<int(int)>& newRowOf)
{
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex& old : before)
        after << index(newRowOf(old.row()), old.column());
    changePersistentIndexList(before, after);
}

void TableModel::reorder(std::vector<TableRow> rows)
{
    TextMap<int> placeByKey(rows.size());
    for (const TableRow& row : rows)
        placeByKey.emplace(row.key, static_cast<int>(placeByKey.size()));
    // Each removal moves all later rows, so where many leave, they are first gathered at the end.
    constexpr std::ptrdiff_t mostScattered = 100;
    const auto leaves = [&](const TableRow& row) { return !placeByKey.contains(row.key); };
    if (const std::ptrdiff_t leaving = std::ranges::count_if(m_rows, leaves); leaving > mostScattered) {
        emit layoutAboutToBeChanged();
        std::vector<TableRow> gathered(m_rows.size());
        std::vector<int> places;
        int nextKept = 0;
        int nextLeaving = rowCount() - static_cast<int>(leaving);
        for (TableRow& row : m_rows) {
            places.push_back(leaves(row) ? nextLeaving++ : nextKept++);
            gathered[places.back()] = std::move(row);
        }
        m_rows = std::move(gathered);
        movePersistentRows([&](int row) { return places[row]; });
        emit layoutChanged();
    }
    for (int last = rowCount() - 1; last >= 0; --last) {
        int first = last + 1;
        while (first > 0 && !placeByKey.contains(m_rows[first - 1].key))
            --first;
        if (first > last)
            continue;
        beginRemoveRows({}, first, last);
        m_rows.erase(m_rows.begin() + first, m_rows.begin() + last + 1);
        endRemoveRows();
        last = first;
    }
    if (rows.size() > m_rows.size()) {
        beginInsertRows({}, rowCount(), static_cast<int>(rows.size()) - 1);
        m_rows.resize(rows.size());
        endInsertRows();
    }
    emit layoutAboutToBeChanged();
    movePersistentRows([&](int row) {
        const auto place = placeByKey.find(m_rows[row].key);
        return place == placeByKey.end() ? row : place->second;
    });
    m_rows = std::move(rows);
    emit layoutChanged();
}

void TableModel::setRows(std::vector<TableRow> rows)
{
    if (!std::ranges::equal(rows, m_rows, {}, &TableRow::key, &TableRow::key))
        return reorder(std::move(rows));
    for (int row = 0; row < rowCount(); ++row) {
        if (m_rows[row].cells != rows[row].cells) {
            m_rows[row].cells = std::move(rows[row].cells);
            emit dataChanged(index(row, 0), index(row, columnCount() - 1));
        }
    }
}

void TableModel::highlight(const std::string& key)
{
    const std::string before = std::exchange(m_highlighted, key);
    for (int row = 0; row < rowCount(); ++row) {
        if (m_rows[row].key == key || m_rows[row].key == before)
            emit dataChanged(index(row, 0), index(row, columnCount() - 1), {Qt::BackgroundRole});
    }
}

const Cell& TableModel::cell(const QModelIndex& index) const
{
    static const Cell blank;
    const std::vector<Cell>& cells = m_rows[index.row()].cells;
    return index.column() < std::ssize(cells) ? cells[index.column()] : blank;
}

QVariant TableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const std::string& key = m_rows[index.row()].key;
    return role == KeyRole ? QByteArray::fromStdString(key)
                           : cell(index).data(role, !key.empty() && key == m_highlighted);
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    return role == Qt::DisplayRole ? m_headers.value(section)
                                   : plainToolTip(m_headerToolTips.value(section, m_headers.value(section)));
}

Qt::ItemFlags TableModel::flags(const QModelIndex& index) const
{
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable,
                                                     index.isValid() && cell(index).ticked.has_value());
}

bool TableModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !index.isValid() || !cell(index).ticked)
        return false;
    emit tickRequested(std::string(m_rows[index.row()].key), value.toInt() == Qt::Checked);
    return true;
}

bool TableSorter::lessThan(const QModelIndex& left, const QModelIndex& right) const
{
    const Cell& a = m_table->cell(left);
    const Cell& b = m_table->cell(right);
    const bool aIsNumber = a.number && !std::isnan(*a.number);
    const bool bIsNumber = b.number && !std::isnan(*b.number);
    if (aIsNumber || bIsNumber)
        return aIsNumber && (!bIsNumber || *a.number < *b.number);
    return naturalLess(a.text.toStdString(), b.text.toStdString());
}

} // namespace stepwatch::ui
