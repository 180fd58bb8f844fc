#include "ui/capture/capture_panel.h"

#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/control/code_snippets.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"
#include "ui/capture/command_panel.h"
#include "ui/common/background.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMenu>
#include <QScrollArea>

namespace stepwatch::ui {
namespace {

QString titleOf(const std::vector<RunPtr>& runs)
{
    return toQt(runs.size() == 1 ? runs.front()->name : counted(runs.size(), "run"));
}

} // namespace

CapturePanel::CapturePanel(RunStore& store, const ViewState& view)
    : m_store(store), m_view(view), m_heading(headingLabel()), m_commands(new CommandPanel(store)),
      m_warning(named(plainLabel(), tr("Capture warning"))), m_state(named(plainLabel(), tr("Capture state"))),
      m_form(new CaptureForm), m_forecast(named(plainLabel(), tr("Forecast"))),
      m_apply(button(tr("Apply"), this, &CapturePanel::apply)),
      m_revert(button(tr("Revert"), this, &CapturePanel::revert)),
      m_code(button(tr("Show Code to Connect It…"), this, &CapturePanel::showCode)),
      m_refresh(100, [this] { refresh(); })
{
    auto* const more = named(new QPushButton(tr("More")), tr("More"));
    auto* const menu = new QMenu(more);
    more->setMenu(menu);
    m_forecast->setForegroundRole(QPalette::PlaceholderText);
    for (QLabel* const label : {m_warning, m_state})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* const body = new QWidget;
    const auto rule = [] {
        auto* const line = new QFrame;
        line->setFrameShape(QFrame::StyledPanel);
        line->setFixedHeight(1);
        return line;
    };
    QBoxLayout* const scrolled = column({m_heading, m_commands, rule(), m_form, m_forecast});
    scrolled->setStretchFactor(m_form, 1);
    body->setLayout(scrolled);
    auto* const scroller = named(new QScrollArea, tr("Capture settings"));
    scroller->setWidget(body);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    // The edit's status and the Apply button stay visible on the smallest screen.
    QBoxLayout* const whole =
        column({scroller, rule(), column({m_warning, m_state, row({m_apply, m_revert, more}), m_code})}, 0);
    whole->setSpacing(0);
    whole->setStretchFactor(scroller, 1);
    setLayout(whole);
    setAccessibleName(tr("Steering and capture"));
    setMinimumWidth(body->minimumSizeHint().width() + 16);

    connect(menu, &QMenu::aboutToShow, this, [this, menu] { fillMenu(*menu); });
    connect(m_form, &CaptureForm::edited, this, &CapturePanel::showState);
    connect(&store, &RunStore::changed, this, [this] { m_refresh.request(); });
    connect(&view, &ViewState::chartsChanged, this, [this] { m_refresh.request(); });
    connect(&store, &RunStore::selectionChanged, this, &CapturePanel::refresh);
}

void CapturePanel::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

bool CapturePanel::isEdited() const
{
    return m_form->policy() != m_base;
}

bool CapturePanel::hasUnappliedEdit(const std::vector<RunPtr>& runs) const
{
    return isEdited() && m_writesUnderWay == 0 &&
           std::ranges::any_of(runs, [](const RunPtr& run) { return run->status != nullptr; });
}

QStringList CapturePanel::unappliedEdits() const
{
    QStringList titles;
    for (const auto& [ids, edit] : m_unapplied)
        titles << edit.title;
    if (hasUnappliedEdit(m_runs))
        titles << titleOf(m_runs);
    return titles;
}

CapturePolicy CapturePanel::requestedOf(const Run& run) const
{
    const auto followed = m_followed.find(run.id);
    return policyReportOf(run, followed == m_followed.end() ? std::nullopt : followed->second.ownText).requested;
}

std::optional<CapturePolicy> CapturePanel::editedPolicyOf(const Run& run) const
{
    const std::optional<CapturePolicy>& typed = m_form->policy();
    return typed ? std::optional(withEdits(requestedOf(run), m_base.value_or(m_shown), *typed)) : std::nullopt;
}

void CapturePanel::switchFrom(const std::vector<RunPtr>& before)
{
    if (hasUnappliedEdit(before))
        m_unapplied[transformed(before, &Run::id)] = {titleOf(before), m_form->draft(), m_followed, m_shown, m_base};
    m_followed.clear();
    for (const RunPtr& run : m_runs) {
        inBackground(
            run->root, this, [folder = m_store.locate(run->folder)] { return Result<bool>(canEditPolicy(folder)); },
            [this, id = run->id](const Result<bool>& writable) {
                m_readOnly[id] = !writable.value_or(true);
                showState();
            });
    }
    auto waiting = m_unapplied.extract(transformed(m_runs, &Run::id));
    if (!waiting)
        return revert();
    m_followed = std::move(waiting.mapped().followed);
    m_shown = waiting.mapped().shown;
    m_base = waiting.mapped().base;
    m_form->setDraft(waiting.mapped().draft);
}

void CapturePanel::refresh()
{
    if (!isVisible())
        return;
    const std::vector<RunPtr> before = std::exchange(m_runs, m_store.selectedRuns());
    const bool sameRuns = std::ranges::equal(before, m_runs, {}, &Run::id, &Run::id);
    m_commands->setRuns(m_runs);
    const auto nameCount = [](const RunPtr& run) {
        return std::pair(run->metrics.size() + run->media.size(),
                         run->status ? run->status->metricNames.size() + run->status->media.size() : 0);
    };
    if (!sameRuns || !std::ranges::equal(before, m_runs, {}, nameCount, nameCount))
        m_form->setNames(capturableNames(m_runs));
    if (!sameRuns)
        switchFrom(before);
    for (const RunPtr& run : m_runs) {
        Followed& followed = m_followed[run->id];
        const std::optional<std::string> text = policyTextOf(*run);
        if (m_writesUnderWay > 0 || (followed.ownText && text == followed.replacedText && text != followed.ownText))
            continue;
        followed.ownText.reset();
        followed.changedByOthers = followed.changedByOthers || text != followed.seenText;
        // Under an unfinished edit the old text is kept, so that applying it is refused as a conflict.
        if (!isEdited())
            followed.seenText = text;
    }
    if (!m_runs.empty() && !isEdited() && m_writesUnderWay == 0) {
        if (const CapturePolicy requested = requestedOf(*m_runs.front()); requested != m_shown) {
            m_form->setPolicy(m_shown = requested);
            m_base = m_form->policy();
        }
    }
    showState();
}

void CapturePanel::revert()
{
    for (const RunPtr& run : m_runs) {
        Followed& followed = m_followed[run->id];
        followed = {followed.ownText ? followed.ownText : policyTextOf(*run), followed.ownText, followed.replacedText};
    }
    m_shown = m_runs.empty() ? CapturePolicy() : requestedOf(*m_runs.front());
    m_form->setPolicy(m_shown);
    m_base = m_form->policy();
    showState();
}

QString CapturePanel::stateOf(const Run& run, QColor& colour)
{
    const Theme& theme = Theme::current();
    const Followed& followed = m_followed[run.id];
    if (run.status && m_store.locate(run.folder).storage().isBucket()) {
        colour = colour == theme.good ? theme.text : colour;
        return toQt(describeReport({.reason = std::string(bucketsCannotBeSteered)}));
    }
    if (awaitsStatus(run)) {
        colour = colour == theme.bad ? colour : theme.warning;
        return tr("Waiting for its recorder's status. Nothing can be applied until then.");
    }
    const PolicyReport report = policyReportOf(run, followed.ownText);
    if (!followed.error.empty() || report.state == PolicyState::Rejected)
        colour = theme.bad;
    else if (colour != theme.bad && (followed.changedByOthers || report.state == PolicyState::Pending ||
                                     report.state == PolicyState::Superseded || report.state == PolicyState::Unknown))
        colour = theme.warning;
    else if (colour == theme.good && report.state != PolicyState::Applied)
        colour = theme.text;
    if (!followed.error.empty())
        return tr("Not applied. %1").arg(toQt(followed.error));
    const QString others = !followed.changedByOthers ? ""
                           : isEdited()              ? tr("Changed by someone else; Revert shows their edit. ")
                                                     : tr("Changed by someone else. ");
    // The report describes the last edit that was written, not what the form shows.
    const bool waits = run.status && isEdited() && editedPolicyOf(run) != report.requested;
    colour = waits && colour != theme.bad ? theme.warning : colour;
    return others +
           (waits ? tr("Not applied yet. In force: %1.").arg(toQt(describePolicy(report.effective)))
                  : toQt(describeReport(report))) +
           (run.status && m_readOnly[run.id] ? tr(" The folder is read-only for you.") : "");
}

QString CapturePanel::warnings() const
{
    QStringList lines;
    if (std::ranges::any_of(m_runs, [this](const RunPtr& run) {
            return run->status && requestedOf(*run) != requestedOf(*m_runs.front());
        }))
        lines << tr("These runs' policies differ. The form shows the policy of “%1”, and Apply changes only what you "
                    "edit.")
                     .arg(toQt(m_runs.front()->name));
    if (const std::optional<CapturePolicy>& policy = m_form->policy()) {
        std::vector<XAxis> shown{m_view.plot().xAxis};
        for (const auto& [id, chart] : m_view.settings().editedCharts)
            shown.push_back(chart.scales.xAxis.value_or(XAxis()));
        lines << toQt(lostAxisWarning(*policy, axisMetrics(m_runs, shown)));
    }
    QStringList titles;
    for (const auto& [ids, edit] : m_unapplied)
        titles << edit.title;
    if (!titles.isEmpty())
        lines << tr("An edit of %1 is not applied yet.").arg(titles.join(", "));
    lines.removeAll(QString());
    return lines.join('\n');
}

void CapturePanel::showState()
{
    const std::optional<CapturePolicy>& policy = m_form->policy();
    const auto steerable = static_cast<std::size_t>(
        std::ranges::count_if(m_runs, [](const RunPtr& run) { return run->status != nullptr; }));
    QColor colour = Theme::current().good;
    QStringList states;
    for (const RunPtr& run : m_runs)
        states << (m_runs.size() > 1 ? toQt(run->name) + ": " : "") + stateOf(*run, colour);
    m_state->setToolTip(plainToolTip(states.join('\n')));
    if (states.size() > 5)
        states = states.mid(0, 4) << tr("and %1 more").arg(states.size() - 4);
    m_state->setText(m_writesUnderWay > 0 ? tr("Writing…") : states.join('\n'));
    setTextColour(m_state, colour);
    m_warning->setText(warnings());
    m_warning->setVisible(!m_warning->text().isEmpty());
    setTextColour(m_warning, Theme::current().warning);
    m_heading->setText(m_runs.empty() ? tr("Select a run to steer it") : titleOf(m_runs));
    m_forecast->setText(policy && !m_runs.empty() ? toQt(forecastText(*policy, *m_runs.front(), m_form->names()))
                                                  : QString());
    const auto needsIt = [&](const RunPtr& run) {
        const PolicyReport report = policyReportOf(*run, m_followed[run->id].ownText);
        return run->status && !m_readOnly[run->id] &&
               (report.requested != editedPolicyOf(*run) || report.state == PolicyState::Rejected);
    };
    m_form->setEnabled(!m_runs.empty());
    const bool areAllKnown = std::ranges::none_of(m_runs, [](const RunPtr& run) { return awaitsStatus(*run); });
    m_apply->setEnabled(policy && areAllKnown && m_writesUnderWay == 0 && std::ranges::any_of(m_runs, needsIt));
    m_revert->setEnabled(isEdited());
    m_code->setVisible(steerable < m_runs.size());
    m_code->setEnabled(policy.has_value());
}

void CapturePanel::apply()
{
    // The form stays edited until every run has the edit, so that Apply can be tried again.
    const auto unwritten = std::make_shared<int>(0);
    for (const RunPtr& run : m_runs) {
        const std::optional<CapturePolicy> policy = editedPolicyOf(*run);
        if (!run->status || !policy)
            continue;
        const PolicyTarget target{m_store.locate(run->folder), m_followed[run->id].seenText, requestedOf(*run)};
        ++*unwritten;
        ++m_writesUnderWay;
        inBackground(
            run->root, this, [target, policy] { return applyPolicy(target, *policy); },
            [this, id = run->id, typed = m_form->policy(), unwritten](const Result<std::string>& outcome) {
                *unwritten -= outcome ? 1 : 0;
                if (*unwritten == 0 && m_followed.contains(id))
                    m_base = typed;
                applied(id, outcome);
            });
    }
    showState();
}

void CapturePanel::applied(const std::string& runId, const Result<std::string>& outcome)
{
    --m_writesUnderWay;
    if (const auto followed = m_followed.find(runId); followed != m_followed.end() && outcome)
        followed->second = {*outcome, *outcome,
                            followed->second.ownText ? followed->second.replacedText : followed->second.seenText};
    else if (followed != m_followed.end())
        followed->second.error = outcome.error().message;
    refresh();
}

void CapturePanel::fillMenu(QMenu& menu)
{
    menu.clear();
    const CapturePolicy policy = m_form->policy().value_or(CapturePolicy());
    const auto report = [this](const Result<void>& outcome) {
        if (!outcome)
            showError(this, toQt(outcome.error().message));
    };
    menu.addAction(tr("&Export With This Filter and Interval…"), this, [this, policy] {
        const bool keepsNothing = policy.metricsToCapture && policy.metricsToCapture->empty();
        emit exportRequested({.metrics = policy.metricsToCapture.value_or(std::vector<std::string>()),
                              .exclude = keepsNothing ? std::vector<std::string>{"*"} : policy.metricsToExclude,
                              .every = policy.saveInterval.value_or(1)},
                             m_runs);
    });
    menu.addAction(tr("Show as &Code…"), this, &CapturePanel::showCode);
    menu.addAction(tr("&Save Policy…"), this, [=, this] {
        if (const QString path = QFileDialog::getSaveFileName(this, tr("Save Policy"), "policy.json"); !path.isEmpty())
            inBackground(
                path.toStdString(), this, [=] { return savePolicyFile(path.toStdString(), policy); }, report);
    });
    menu.addAction(tr("&Put Into a Folder Before Its Run…"), this, [=, this] {
        if (const QString folder = QFileDialog::getExistingDirectory(this, tr("The Folder That the Run Will Use"));
            !folder.isEmpty())
            inBackground(
                folder.toStdString(), this, [=] { return plantPolicy(Location::named(folder.toStdString()), policy); },
                report);
    });
    for (QAction* const action : menu.actions())
        action->setEnabled(m_form->policy() && !m_runs.empty());
    menu.addAction(tr("&Load Policy…"), this, [=, this] {
        if (const QString path = QFileDialog::getOpenFileName(this, tr("Load Policy"), {}, tr("Policies (*.json)"));
            !path.isEmpty())
            inBackground(
                path.toStdString(), this, [=] { return loadPolicyFile(path.toStdString(), policy); },
                [=, this](const Result<CapturePolicy>& loaded) {
                    report(loaded.map([this](const CapturePolicy& fields) { m_form->setPolicy(fields); }));
                });
    });
    menu.addSeparator();
    if (m_runs.empty())
        return;
    for (const auto& [text, earlier] : earlierPolicies(*m_runs.front()))
        menu.addAction(plainMenuText(toQt(text)), this, [this, chosen = earlier] { m_form->setPolicy(chosen); });
}

void CapturePanel::showCode()
{
    const std::vector<CodeSnippet> snippets = connectionSnippets(m_form->policy().value_or(CapturePolicy()),
                                                                 m_runs.empty() ? "runs/a" : m_runs.front()->folder);
    auto* const dialog = new QDialog(this);
    auto* const choice = named(new QComboBox, tr("Trainer"));
    QPlainTextEdit* const code = codeView(tr("Code"), 12);
    connect(choice, &QComboBox::currentIndexChanged, code,
            [=](int index) { code->setPlainText(toQt(snippets[index].code)); });
    for (const CodeSnippet& snippet : snippets)
        choice->addItem(toQt(snippet.title));
    QPushButton* const copy =
        button(tr("&Copy"), dialog, [code] { QGuiApplication::clipboard()->setText(code->toPlainText()); });
    dialog->setLayout(column({plainLabel(tr("These lines give a trainer the settings in the editor. With any but the "
                                            "stock callback, it can then be steered from here.")),
                              choice, code, row({1, copy, button(tr("Close"), dialog, &QDialog::accept)})},
                             dialogMargin));
    dialog->setWindowTitle(tr("Connect a Trainer"));
    dialog->resize(640, 0);
    openDialog(dialog);
}

} // namespace stepwatch::ui
