#include "ui/runs/live_panel.h"

#include "ui/common/icons.h"
#include "ui/common/text.h"

#include <QAbstractItemView>
#include <QLineEdit>

namespace stepwatch::ui {

LivePanel::LivePanel(const QString& title, RunStore& store, ViewState& view)
    : m_store(store), m_view(view), m_refresh(200, [this] {
          if (isVisible())
              refresh();
      })
{
    setWindowTitle(title);
    connect(&store, &RunStore::changed, this, &LivePanel::requestRefresh);
    connect(&view, &ViewState::changed, this, &LivePanel::requestRefresh);
}

void LivePanel::focusInEvent(QFocusEvent* /*event*/)
{
    if (m_entrance != nullptr)
        m_entrance->setFocus();
}

void LivePanel::offer(QComboBox* box, const std::vector<std::string>& items, const std::string& current)
{
    const bool isBeingEdited =
        box->isEditable() && box->hasFocus() && (box->lineEdit()->isModified() || box->currentText() == toQt(current));
    if (box->view()->isVisible() || isBeingEdited)
        return;
    const QStringList texts = toQt(items);
    if (box->property("offered") != texts) {
        box->setProperty("offered", texts);
        box->clear();
        box->addItems(texts);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(12);
        box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 24);
    }
    box->setCurrentIndex(std::max(0, static_cast<int>(texts.indexOf(toQt(current)))));
    if (box->isEditable())
        box->setEditText(toQt(current));
}

void LivePanel::offerMetrics(QComboBox* box, const std::vector<std::string>& items, const std::string& current) const
{
    offer(box, items, current);
    for (const Definition& definition : m_view.settings().definitions()) {
        if (const int index = box->findText(toQt(definition.name)); index >= 0 && box->itemIcon(index).isNull())
            box->setItemIcon(index, themedIcon("derived"));
    }
}

} // namespace stepwatch::ui
