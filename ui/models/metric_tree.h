#pragma once

#include <QStandardItemModel>

#include <span>
#include <string>

namespace stepwatch::ui {

/// Metric names as a tree, split at each slash. Rows come and go without disturbing the rest.
class MetricTree : public QStandardItemModel {
public:
    using QStandardItemModel::QStandardItemModel;

    /// `names` are in natural order.
    void setNames(std::span<const std::string> names);

    /// The whole name of a metric; or, for a branch, its prefix with the final slash.
    static std::string pathOf(const QModelIndex& index) { return index.data(Qt::UserRole).toByteArray().toStdString(); }

    QVariant data(const QModelIndex& index, int role) const override;

private:
    static void fill(QStandardItem* parent, std::span<const std::string> names, std::size_t prefixLength, int depth);
};

} // namespace stepwatch::ui
