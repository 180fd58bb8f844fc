#include "ui/common/offer_list.h"

#include "ui/common/controls.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

OfferList::OfferList(QWidget* field, const QString& name, int mostInView)
    : QCompleter(field), m_rows(new QStandardItemModel(0, 2, this))
{
    setModel(m_rows);
    setPopup(named(new QTreeView, name));
    setWidget(field);
    setCompletionMode(UnfilteredPopupCompletion);
    setMaxVisibleItems(mostInView);
    list()->setRootIsDecorated(false);
    list()->setHeaderHidden(true);
    list()->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list()->setTextElideMode(Qt::ElideMiddle);
    list()->setEditTriggers(QAbstractItemView::NoEditTriggers);
}

QStandardItem* OfferList::add(const QString& text, const QString& remark)
{
    auto* const item = new QStandardItem(text);
    auto* const faint = new QStandardItem(remark);
    faint->setForeground(Theme::current().faintText);
    m_rows->appendRow({item, faint});
    return item;
}

void OfferList::open(int width, int current)
{
    setCompletionPrefix({});
    complete(QRect(0, 0, width, widget()->height()));
    popup()->setCurrentIndex(completionModel()->index(current, 0));
}

} // namespace stepwatch::ui
