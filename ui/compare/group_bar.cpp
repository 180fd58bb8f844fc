#include "ui/compare/group_bar.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

GroupBar::GroupBar(RunStore& store, ViewState& view)
    : LivePanel({}, store, view), m_keys(named(new QComboBox, tr("Group by"))),
      m_fault(named(oneLineLabel(), tr("Grouping fault")))
{
    m_keys->setLineEdit(viewFilterField(tr("Group by"), tr("keys, or all but the seed")));
    m_keys->lineEdit()->setClearButtonEnabled(false);
    m_keys->setInsertPolicy(QComboBox::NoInsert);
    m_keys->setCompleter(nullptr);
    m_keys->setMinimumWidth(200);
    m_keys->setToolTip(
        tr("Config keys with commas between them, or a pattern of names whose first * is what a group shares"));
    m_fault->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout* const line = row({new QLabel(tr("Group by")), m_keys, m_fault, 0});
    line->setStretchFactor(m_fault, 1);
    setLayout(line);

    const auto takeTyped = [this] {
        m_keys->lineEdit()->setModified(false);
        m_store.groupBy(m_keys->currentText().trimmed().toStdString());
    };
    connect(m_keys->lineEdit(), &QLineEdit::editingFinished, this, takeTyped);
    connect(m_keys, &QComboBox::activated, this, [=, this](int index) {
        // Enter after typing a whole key activates it too.
        if (m_keys->lineEdit()->isModified() || m_keys->itemText(index) == toQt(m_view.settings().runs.groupBy))
            takeTyped();
        else
            toggleKey(m_keys->itemText(index).toStdString());
    });
}

void GroupBar::offerKeys(std::vector<std::string> keys)
{
    m_offered = std::move(keys);
    m_offered.insert(m_offered.begin(), {"", std::string(allButTheSeed)});
    refresh();
}

void GroupBar::toggleKey(const std::string& key)
{
    const std::string& present = m_view.settings().runs.groupBy;
    const Result<Grouping>& grouping = m_store.list().grouping();
    const bool addsOn = !key.empty() && key != allButTheSeed && !present.empty() && present != allButTheSeed &&
                        !contains(present, "*") && grouping;
    std::vector<std::string> keys = addsOn ? grouping->keys : std::vector<std::string>();
    if (std::erase(keys, key) == 0)
        keys.push_back(key);
    m_keys->setEditText(toQt(joined(keys, ", ")));
    m_store.groupBy(joined(keys, ", "));
}

void GroupBar::refresh()
{
    const ViewSettings& settings = m_view.settings();
    const Result<Grouping>& grouping = m_store.list().grouping();
    offer(m_keys, m_offered, settings.runs.groupBy);
    m_fault->setText(grouping ? QString() : toQt(grouping.error().message));
    m_fault->setToolTip(plainToolTip(m_fault->text()));
    setTextColour(m_fault, Theme::current().bad);
}

} // namespace stepwatch::ui
