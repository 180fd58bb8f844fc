#pragma once

#include "stepwatch/plot/chart.h"

#include <QStandardItemModel>

#include <functional>
#include <span>
#include <string>

namespace stepwatch::ui {

/// Metric names as a tree, split at each slash. Rows come and go without disturbing the rest.
class MetricTree : public QStandardItemModel {
public:
    using IsDerived = std::function<bool(const std::string&)>;
    using FindMedia = std::function<std::optional<MediaName>(const std::string&)>;

    explicit MetricTree(QObject* parent, IsDerived isDerived = {}, FindMedia findMedia = {})
        : QStandardItemModel(parent), m_isDerived(std::move(isDerived)), m_findMedia(std::move(findMedia))
    {}

    /// Sets the names. Each branch is positioned where its first name is.
    void setNames(std::span<const std::string> names);

    /// The whole name of a metric; or, for a branch, its prefix with the final slash.
    static std::string pathOf(const QModelIndex& index) { return index.data(Qt::UserRole).toByteArray().toStdString(); }

    QVariant data(const QModelIndex& index, int role) const override;
    QMimeData* mimeData(const QModelIndexList& indexes) const override;
    /// The metrics at `index`. A branch stands for all metrics below it.
    MetricChoice choiceAt(const QModelIndex& index) const;

private:
    std::optional<MediaName> mediaAt(const QModelIndex& index) const
    {
        return m_findMedia ? m_findMedia(pathOf(index)) : std::nullopt;
    }

    static void fill(QStandardItem* parent, std::span<const std::string> names, std::size_t prefixLength, int depth);

    IsDerived m_isDerived;
    FindMedia m_findMedia;
};

} // namespace stepwatch::ui
