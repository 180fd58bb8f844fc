#include "ui/shell/command_box.h"

#include "ui/charts/chart_grid.h"
#include "ui/common/controls.h"
#include "ui/common/icons.h"
#include "ui/common/offer_list.h"
#include "ui/common/text.h"
#include "ui/shell/drawer.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QMenuBar>
#include <QRegularExpression>

namespace stepwatch::ui {

CommandBox::CommandBox(const Workbench& bench, QMenuBar* menus)
    : m_bench(bench), m_menus(menus), m_offers(new OfferList(this, tr("Search results"), 12))
{
    named(this, tr("Search or command"));
    setPlaceholderText(tr("Search (Ctrl+K)"));
    setToolTip(tr("Go to a run or a metric, or do anything that the menus do"));
    addAction(themedIcon("search"), LeadingPosition);
    setMinimumWidth(fontMetrics().horizontalAdvance(placeholderText()) + 50);
    setMaximumWidth(340);
    m_offers->list()->setColumnWidth(0, 380);
    m_offers->list()->installEventFilter(this);
    connect(this, &QLineEdit::textEdited, this, &CommandBox::offer);
    connect(m_offers, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            [this](const QModelIndex& index) { take(index.row()); });
}

void CommandBox::begin()
{
    if (!hasFocus())
        m_formerFocus = QApplication::focusWidget();
    setFocus();
    selectAll();
    m_entries.clear();
    offer();
}

void CommandBox::addActionsOf(QMenu& menu, const QString& prefix)
{
    static const QRegularExpression mnemonic("&(.)");
    // This signal makes the menu fill its list of recent folders.
    emit menu.aboutToShow();
    for (QAction* const action : menu.actions()) {
        const QString name = prefix + action->text().replace(mnemonic, "\\1");
        if (action->menu() != nullptr) {
            addActionsOf(*action->menu(), name + ": ");
        } else if (!action->isSeparator() && action->isEnabled()) {
            const auto run = [target = QPointer(action)] {
                if (target)
                    target->trigger();
            };
            // The tip lets a tab be found by what it holds.
            const QString tip = action->statusTip().isEmpty() ? QString() : " – " + action->statusTip();
            m_entries.push_back({(name + tip).toStdString(), action->shortcut().toString(QKeySequence::NativeText),
                                 action->isChecked() ? themedIcon("finished") : themedIcon("forward"), run});
        }
    }
}

void CommandBox::gatherEntries()
{
    for (const QAction* const title : m_menus->actions())
        addActionsOf(*title->menu(), {});
    for (const ListedRun& entry : m_bench.store.entries())
        m_entries.push_back(
            {entry.run->name, tr("run"), swatchIcon(entry.colour), [this, id = entry.run->id] { showRun(id); }});
    const std::vector<RunPtr> runs = m_bench.store.list().runs();
    const QIcon curve = themedIcon("curve");
    for (const std::string& name : metricNames(runs))
        m_entries.push_back({name, tr("metric"), curve, [this, name] { showMetric(name); }});
    for (const auto& [name, kind] : mediaNames(runs)) {
        const QString kindName = toQt(mediaKindName(kind));
        m_entries.push_back({name, kindName, themedIcon(kindName), [this, shown = name] { showMetric(shown); }});
    }
    m_search = NameSearch(transformed(m_entries, &Entry::name));
}

/// Shows a run, by undoing whatever keeps it off the charts.
void CommandBox::showRun(const std::string& id) const
{
    const ListedRun* const entry = m_bench.store.find(id);
    if (entry == nullptr)
        return;
    m_bench.view.asOneStep(tr("Show a Run"), [&, isArchived = entry->archived, isListed = entry->listed] {
        if (!isListed) {
            m_bench.view.apply(edits::filterRuns({}));
            m_bench.view.apply(edits::clearBrushes());
        }
        if (isArchived)
            m_bench.view.apply(edits::showArchivedRuns(true));
        m_bench.store.setTicked({id}, true);
    });
    m_bench.store.select({id});
}

void CommandBox::showMetric(const std::string& name) const
{
    const auto hasIt = [&](const RunPtr& run) {
        return run->find(name) || std::ranges::count(run->media, name, &MediaSeries::name) > 0;
    };
    const std::vector<RunPtr> runs = m_bench.store.list().runs();
    if (const auto owner = std::ranges::find_if(runs, hasIt);
        owner != runs.end() && std::ranges::none_of(m_bench.store.shownRuns(), hasIt))
        showRun((*owner)->id);
    m_bench.drawer->stopFilling();
    m_bench.grid->reveal(name, true);
}

void CommandBox::offer()
{
    constexpr std::size_t mostOffered = 100;
    if (m_entries.empty())
        gatherEntries();
    m_offered = m_search.find(text().toStdString());
    const std::size_t count = m_offered.size();
    m_offered.resize(std::min(count, mostOffered));
    m_offers->clear();
    for (const std::size_t place : m_offered)
        m_offers->add(toQt(m_entries[place].name), m_entries[place].remark)->setIcon(m_entries[place].icon);
    if (count == 0)
        m_offers->add(tr("No run, metric or action has these words"))->setEnabled(false);
    else if (count > mostOffered)
        m_offers->add(tr("%1 more; type another word").arg(count - mostOffered))->setEnabled(false);
    m_offers->open(520, 0);
}

void CommandBox::finish()
{
    m_offers->popup()->hide();
    clear();
    m_entries.clear();
    m_offered.clear();
    (m_formerFocus && m_formerFocus->isVisible() ? m_formerFocus.data() : m_bench.grid)->setFocus();
}

void CommandBox::take(int row)
{
    if (row < 0 || row >= std::ssize(m_offered))
        return;
    const std::function<void()> run = m_entries[m_offered[row]].run;
    finish();
    run();
}

void CommandBox::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape)
        finish();
    else if (event->key() == Qt::Key_Down && !m_offers->popup()->isVisible())
        offer();
    else
        QLineEdit::keyPressEvent(event);
}

bool CommandBox::eventFilter(QObject* /*watched*/, QEvent* event)
{
    // The runs and the menus may have changed by the next search.
    if (event->type() == QEvent::Hide)
        QMetaObject::invokeMethod(
            this,
            [this] {
                if (!m_offers->popup()->isVisible()) {
                    m_entries.clear();
                    m_offered.clear();
                }
            },
            Qt::QueuedConnection);
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Return && key != Qt::Key_Enter)
        return false;
    take(m_offers->popup()->currentIndex().row());
    return true;
}

} // namespace stepwatch::ui
