#include "ui/runs/sources_panel.h"

#include "ui/common/controls.h"
#include "ui/common/list_view.h"
#include "ui/common/text.h"
#include "ui/runs/pattern_dialog.h"
#include "ui/runs/reading_dialog.h"

#include <QHeaderView>
#include <QSplitter>

#include <ranges>

namespace stepwatch::ui {

bool SourcesPanel::Item::canBeTaught() const
{
    return std::ranges::find(problems, Problem::Kind::UnreadLines, &Problem::kind) != problems.end() ||
           (source != nullptr && isOneOf(source->file.format, {"console", "pattern"}));
}

bool SourcesPanel::Item::hasAlternatives() const
{
    return source != nullptr && !(source->alternatives.steps.empty() && source->alternatives.splits.empty());
}

SourcesPanel::SourcesPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Sources"), store, view), m_list(new ListView(tr("Sources"), tr("Loading…"))),
      m_table(new TableModel({tr("File"), tr("Run"), tr("Read as"), tr("What became of it")}, this)),
      m_details(named(new QPlainTextEdit, tr("How it was read"))),
      m_change(button(tr("Change the &Step or Split…"), this, &SourcesPanel::changeReading)),
      m_teach(button(tr("&Teach a Pattern…"), this, &SourcesPanel::teach))
{
    m_list->setModel(m_table);
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->header()->resizeSection(0, 170);
    m_list->header()->resizeSection(1, 220);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->header()->resizeSection(2, 90);
    m_details->setReadOnly(true);
    m_details->setTabChangesFocus(true);
    m_change->setToolTip(tr("Choose what counts the steps in this file, and what tells its runs apart"));
    m_teach->setToolTip(tr("Write a regular expression that reads this log's lines"));
    auto* const side = new QWidget;
    side->setLayout(column({m_details, row({m_change, m_teach, 1})}, 0));
    auto* const splitter = new QSplitter;
    splitter->addWidget(m_list);
    splitter->addWidget(side);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({6500, 3500});
    setLayout(column({splitter}));
    setEntrance(m_list);

    connect(m_list, &QAbstractItemView::activated, this, [this] { m_change->isEnabled() ? changeReading() : teach(); });
    connect(m_list->selectionModel(), &QItemSelectionModel::currentChanged, this, &SourcesPanel::showChosen);
    connect(&store, &RunStore::statusChanged, this, &SourcesPanel::requestRefresh);
    showChosen();
}

void SourcesPanel::refresh()
{
    std::map<std::string, ExplainedRun> runs;
    for (const ListedRun& entry : m_store.entries()) {
        const RunPtr asRead = m_store.asRead(entry.run->id);
        const auto known = m_runs.find(entry.run->id);
        const bool isCurrent = known != m_runs.end() && known->second.asRead == asRead;
        if (asRead)
            runs[entry.run->id] = {asRead, entry.run->name, isCurrent ? known->second.sources : nullptr};
    }
    auto explain = [runs = std::move(runs)] {
        std::map<std::string, ExplainedRun> explained = runs;
        for (auto& [id, run] : explained) {
            if (!run.sources)
                run.sources = std::make_shared<const std::vector<SourceAnswer>>(SourceAnswer::of(*run.asRead));
        }
        return Result<std::map<std::string, ExplainedRun>>(std::move(explained));
    };
    m_job.request(std::move(explain), [this](const Result<std::map<std::string, ExplainedRun>>& explained) {
        m_items.clear();
        m_runs = explained.value_or(std::map<std::string, ExplainedRun>());
        showRows();
    });
}

void SourcesPanel::showRows()
{
    m_list->setEmptyText(m_store.progress().loading() ? tr("Loading…") : tr("No file has been read"));
    std::map<std::string, std::vector<Problem>> problems;
    for (const Problem& problem : m_store.problems())
        problems[problem.path].push_back(problem);
    for (const auto& [id, run] : m_runs) {
        for (const SourceAnswer& source : *run.sources) {
            auto own = problems.extract(source.file.path);
            if (own || !source.isBlank())
                m_items.push_back({source.file.path, run.name, &source, own ? own.mapped() : std::vector<Problem>()});
        }
    }
    for (const auto& [path, own] : problems)
        m_items.push_back({.path = path, .problems = own});
    std::ranges::stable_sort(m_items, naturalLess, &Item::path);
    std::ranges::stable_partition(m_items, [](const Item& item) { return !item.problems.empty(); });

    std::vector<TableRow> rows;
    for (const Item& item : m_items) {
        const bool isSound = item.problems.empty();
        rows.push_back({item.path + "\n" + item.run,
                        {{toQt(fileNameOf(item.path)), toQt(item.path)},
                         {toQt(item.run)},
                         {item.source != nullptr ? toQt(item.source->file.format) : tr("not read")},
                         {.text = toQt(isSound ? item.source->summary() : item.problems.front().message),
                          .colour = isSound ? palette().color(QPalette::PlaceholderText) : QColor()}}});
    }
    m_table->setRows(std::move(rows));
    if (!m_list->currentIndex().isValid())
        m_list->setCurrentIndex(m_table->index(0, 0));
    showChosen();
}

const SourcesPanel::Item* SourcesPanel::chosen() const
{
    const std::string key = TableModel::keyOf(m_list->currentIndex());
    const auto found = std::ranges::find(m_items, key, [](const Item& item) { return item.path + "\n" + item.run; });
    return found == m_items.end() ? nullptr : &*found;
}

void SourcesPanel::showChosen()
{
    const Item* const item = chosen();
    std::vector<std::string> lines;
    if (item != nullptr) {
        lines = item->source != nullptr ? item->source->table().front().lines : std::vector{item->path};
        for (const Problem& problem : item->problems | std::views::reverse)
            lines.insert(lines.begin() + 1, "  Problem: " + problem.message);
    }
    // Setting the same text again would cost the user their selection in it.
    if (const QString text = toQt(joined(lines, "\n")); text != m_details->toPlainText())
        m_details->setPlainText(text);
    m_change->setEnabled(item != nullptr && item->hasAlternatives());
    m_teach->setEnabled(item != nullptr && item->canBeTaught());
}

void SourcesPanel::changeReading()
{
    if (const Item* const item = chosen(); item != nullptr && item->hasAlternatives())
        openDialog(new ReadingDialog(m_store, *item->source, window()));
}

void SourcesPanel::teach()
{
    if (const Item* const item = chosen(); item != nullptr && item->canBeTaught())
        openDialog(new PatternDialog(m_store, item->path, window()));
}

void showSources(RunStore& store, ViewState& view, QWidget* window)
{
    auto* const dialog = new QDialog(window);
    auto* const panel = new SourcesPanel(store, view);
    dialog->setWindowTitle(panel->windowTitle());
    dialog->setLayout(column({panel, row({1, button(QObject::tr("Close"), dialog, &QDialog::accept)}, panelGap)}));
    dialog->layout()->setSpacing(0);
    // Enter on a file corrects how it is read, and must not press a button as well.
    for (QPushButton* const pushButton : dialog->findChildren<QPushButton*>())
        pushButton->setAutoDefault(false);
    dialog->resize(QSize(1240, 520).boundedTo(window->size()));
    openDialog(dialog);
}

} // namespace stepwatch::ui
