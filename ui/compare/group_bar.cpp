#include "ui/compare/group_bar.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

GroupBar::GroupBar(RunStore& store, ViewState& view)
    : LivePanel({}, store, view), m_keys(named(new QComboBox, tr("Group by"))),
      m_seeds(button(tr("All but the seed"), this,
                     [this](bool isOn) { m_store.groupBy(isOn ? std::string(allButTheSeed) : ""); })),
      m_centre(named(new QComboBox, tr("Centre of a group"))), m_band(named(new QComboBox, tr("Band of a group"))),
      m_fault(named(oneLineLabel(), tr("Grouping fault")))
{
    m_keys->setLineEdit(viewFilterField(tr("Group by"), tr("keys, or *-seed*")));
    m_keys->lineEdit()->setClearButtonEnabled(false);
    m_keys->setInsertPolicy(QComboBox::NoInsert);
    m_keys->setCompleter(nullptr);
    m_keys->setMinimumWidth(170);
    m_keys->setToolTip(
        tr("Config keys with commas between them, or a pattern of names whose first * is what a group shares"));
    m_seeds->setCheckable(true);
    m_seeds->setToolTip(tr("Group the runs that differ only in their seeds"));
    // In the order of GroupStyle's.
    m_centre->addItems({tr("mean"), tr("median")});
    m_band->addItems({tr("± deviation"), tr("± standard error"), tr("min to max")});
    m_fault->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout* const line = row({new QLabel(tr("Group by")), m_keys, m_seeds, m_centre, m_band, m_fault, 0});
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
    for (QComboBox* const choices : {m_centre, m_band}) {
        connect(choices, &QComboBox::activated, this, [this] {
            m_view.apply(edits::setGroupStyle({static_cast<GroupStyle::Centre>(m_centre->currentIndex()),
                                               static_cast<GroupStyle::Band>(m_band->currentIndex())}));
        });
    }
}

void GroupBar::offerKeys(std::vector<std::string> keys)
{
    m_offered = std::move(keys);
    m_offered.insert(m_offered.begin(), "");
    refresh();
}

void GroupBar::toggleKey(const std::string& key)
{
    const std::string& present = m_view.settings().runs.groupBy;
    const Result<Grouping>& grouping = m_store.list().grouping();
    const bool addsOn =
        !key.empty() && !present.empty() && present != allButTheSeed && !contains(present, "*") && grouping;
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
    m_seeds->setChecked(settings.runs.groupBy == allButTheSeed);
    m_centre->setCurrentIndex(static_cast<int>(settings.plot.groups.centre));
    m_band->setCurrentIndex(static_cast<int>(settings.plot.groups.band));
    for (QComboBox* const choices : {m_centre, m_band})
        choices->setVisible(!settings.runs.groupBy.empty() && grouping);
    m_fault->setText(grouping ? QString() : toQt(grouping.error().message));
    m_fault->setToolTip(plainToolTip(m_fault->text()));
    setTextColour(m_fault, Theme::current().bad);
}

} // namespace stepwatch::ui
