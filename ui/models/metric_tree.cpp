#include "ui/models/metric_tree.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/text.h"
#include "ui/common/icons.h"
#include "ui/common/text.h"
#include "ui/models/dragged.h"

namespace stepwatch::ui {

void MetricTree::setNames(std::span<const std::string> names)
{
    fill(invisibleRootItem(), names, 0, 0);
}

QVariant MetricTree::data(const QModelIndex& index, int role) const
{
    if (role == Qt::DecorationRole && m_isDerived && m_isDerived(pathOf(index)))
        return themedIcon("derived");
    if (const auto media = role == Qt::DecorationRole ? mediaAt(index) : std::nullopt)
        return themedIcon(toQt(mediaKindName(media->kind)));
    return role == Qt::ToolTipRole && index.isValid() ? plainToolTip(toQt(pathOf(index)))
                                                      : QStandardItemModel::data(index, role);
}

MetricChoice MetricTree::choiceAt(const QModelIndex& index) const
{
    if (const std::optional<MediaName> media = mediaAt(index))
        return MetricChoice::of(*media);
    return hasChildren(index) ? MetricChoice{escapeGlob(pathOf(index)) + "*", MetricChoice::Kind::Glob}
                              : MetricChoice{pathOf(index)};
}

QMimeData* MetricTree::mimeData(const QModelIndexList& indexes) const
{
    if (indexes.empty())
        return nullptr;
    // Media cannot be added to another chart as a curve, so dragging them moves their card.
    const MetricChoice choice = choiceAt(indexes.front());
    return choice.kind == MetricChoice::Kind::Media ? dataForChart(Chart::idFor(choice)) : dataForMetric(choice);
}

void MetricTree::fill(QStandardItem* parent, std::span<const std::string> names, std::size_t prefixLength, int depth)
{
    std::vector<std::string> paths;
    TextMap<std::vector<std::string>> below;
    for (const std::string& name : names) {
        const std::size_t slash = depth < 8 ? name.find('/', prefixLength) : std::string::npos;
        const bool isBranch = slash != std::string::npos && slash + 1 < name.size();
        const auto [place, isNew] = below.try_emplace(isBranch ? name.substr(0, slash + 1) : name);
        if (isNew)
            paths.push_back(place->first);
        if (isBranch)
            place->second.push_back(name);
    }
    const auto pathAt = [&](int row) { return parent->child(row)->data(Qt::UserRole).toByteArray().toStdString(); };
    for (int end = parent->rowCount(); end > 0; --end) {
        int first = end;
        while (first > 0 && !below.contains(pathAt(first - 1)))
            --first;
        parent->removeRows(first, end - first);
        end = first;
    }
    // A new branch is filled before it is added, since a view is notified of each insertion.
    int row = 0;
    QList<QStandardItem*> added;
    const auto insertAdded = [&] {
        // Adding several rows at once leaves their children without a model, so each goes in by itself.
        for (QStandardItem* const item : std::exchange(added, {}))
            parent->insertRow(row++, QList{item});
    };
    for (const std::string& path : paths) {
        const std::vector<std::string>& children = below[path];
        if (row < parent->rowCount() && pathAt(row) == path) {
            insertAdded();
            fill(parent->child(row++), children, path.size(), depth + 1);
            continue;
        }
        auto* const item =
            new QStandardItem(toQt(path.substr(prefixLength, path.size() - prefixLength - (children.empty() ? 0 : 1))));
        item->setData(QByteArray::fromStdString(path), Qt::UserRole);
        fill(item, children, path.size(), depth + 1);
        added << item;
    }
    insertAdded();
    parent->removeRows(row, parent->rowCount() - row);
}

} // namespace stepwatch::ui
