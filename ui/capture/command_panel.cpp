#include "ui/capture/command_panel.h"

#include "ui/common/background.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {
namespace {

QString actionTitle(const std::string& action)
{
    return action == "checkpoint" ? CommandPanel::tr("Checkpoint")
           : action == "evaluate" ? CommandPanel::tr("Evaluate")
           : action == "stop"     ? CommandPanel::tr("Stop…")
                                  : plainMenuText(toQt(action)) + "…";
}

} // namespace

CommandPanel::CommandPanel(RunStore& store)
    : m_store(store), m_remark(named(plainLabel(), tr("Command remark"))),
      m_outcomes(named(plainLabel(), tr("Command outcomes")))
{
    for (QLabel* const label : {m_remark, m_outcomes})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_layout = column({m_remark, m_outcomes}, 0);
    setLayout(m_layout);
}

void CommandPanel::setRuns(std::vector<RunPtr> runs)
{
    const bool areSame = std::ranges::equal(runs, m_runs, {}, &Run::id, &Run::id);
    m_runs = std::move(runs);
    m_takers.clear();
    std::string lack;
    for (const RunPtr& run : m_runs) {
        if (const Result<void> takes = checkTakesCommands(run->status.get(), m_store.locate(run->folder).storage()))
            m_takers.push_back(run);
        else if (m_runs.size() == 1)
            lack = takes.error().message;
    }
    const CommandChoices before = std::exchange(m_choices, CommandChoices::of(m_takers));
    const auto shape = [](const CommandChoices::Dial& knob) { return std::tie(knob.name, knob.bounds); };
    if (!areSame || before.actions != m_choices.actions ||
        !std::ranges::equal(before.knobs, m_choices.knobs, {}, shape, shape)) {
        buildControls();
        m_remark->clear();
    }
    if (m_takers.empty() && !m_runs.empty()) {
        m_remark->setText(lack.empty() ? tr("None of these runs takes commands.")
                                       : tr("It takes no commands: %1.").arg(toQt(lack)));
        setTextColour(m_remark, Theme::current().faintText);
    }
    m_remark->setVisible(!m_remark->text().isEmpty());
    showKnobs();
    showOutcomes();
}

void CommandPanel::buildControls()
{
    // One of its buttons may be waiting for the answer to a question.
    if (m_controls != nullptr) {
        m_controls->hide();
        m_controls->setParent(nullptr);
        m_controls->deleteLater();
    }
    m_fields.clear();
    m_controls = new QWidget;
    QBoxLayout* const rows = column({actionButtons()}, 0);
    for (const CommandChoices::Dial& knob : m_choices.knobs)
        rows->addLayout(knobRow(knob));
    m_controls->setLayout(rows);
    m_layout->insertWidget(0, m_controls);
    m_controls->setVisible(!m_takers.empty());
}

QWidget* CommandPanel::actionButtons()
{
    constexpr int perRow = 3;
    auto* const buttons = new QWidget;
    auto* const grid = new QGridLayout(buttons);
    grid->setContentsMargins({});
    for (const std::string& action : m_choices.actions) {
        QPushButton* const asking = button(actionTitle(action), this, [this, action] { send(action); });
        asking->setToolTip(plainToolTip(tr("Ask the trainer to %1").arg(toQt(action))));
        asking->setMinimumWidth(40);
        grid->addWidget(asking, grid->count() / perRow, grid->count() % perRow);
    }
    return buttons;
}

QLayout* CommandPanel::knobRow(const CommandChoices::Dial& knob)
{
    const QString name = toQt(knob.name);
    QLabel* const label = oneLineLabel(fontMetrics().elidedText(name, Qt::ElideMiddle, 90));
    label->setToolTip(plainToolTip(name));
    QLineEdit* const field = m_fields.emplace_back(textField(name, tr("differs")));
    field->setMinimumWidth(48);
    QLabel* const bounds = oneLineLabel(toQt(knob.bounds));
    bounds->setForegroundRole(QPalette::PlaceholderText);
    const auto set = [this, field, name] { send((name + "=" + field->text()).toStdString()); };
    QPushButton* const turning = named(button(tr("Set…"), this, set), tr("Set %1").arg(name));
    turning->setFixedWidth(fontMetrics().horizontalAdvance(turning->text()) + 20);
    connect(field, &QLineEdit::returnPressed, this, set);
    return row({label, field, bounds, turning});
}

void CommandPanel::showKnobs()
{
    for (std::size_t i = 0; i < m_fields.size(); ++i) {
        if (const QString value = toQt(m_choices.knobs[i].value);
            !m_fields[i]->isModified() && m_fields[i]->text() != value)
            m_fields[i]->setText(value);
    }
}

void CommandPanel::showOutcomes()
{
    const Theme& theme = Theme::current();
    QColor colour = theme.good;
    QStringList lines;
    for (const RunPtr& run : m_runs) {
        std::vector<SentCommand>& sent = m_sent[run->id];
        std::erase_if(sent, [&](const SentCommand& own) {
            return run->status && run->status->steering.record(own.record.id) != nullptr;
        });
        const std::vector<CommandRecord> records = commandsOf(*run, sent);
        if (records.empty())
            continue;
        lines << toQt((m_runs.size() > 1 ? run->name + ": " : "") + records.back().command.text() + ": " +
                      records.back().outcome());
        if (records.back().hasFailed())
            colour = theme.bad;
        else if (records.back().state == CommandState::Pending && colour != theme.bad)
            colour = theme.warning;
    }
    m_outcomes->setToolTip(plainToolTip(lines.join('\n')));
    if (lines.size() > 5)
        lines = lines.mid(0, 4) << tr("and %1 more").arg(lines.size() - 4);
    m_outcomes->setText(m_sendsUnderWay > 0 ? tr("Sending…") : lines.join('\n'));
    m_outcomes->setVisible(!m_outcomes->text().isEmpty());
    setTextColour(m_outcomes, m_sendsUnderWay > 0 ? theme.warning : colour);
}

void CommandPanel::send(const std::string& text)
{
    const Result<CommandPlan> plan = CommandPlan::of(text, m_takers, m_runs.size() - m_takers.size());
    m_remark->setText(plan ? QString() : toQt(plan.error().message));
    m_remark->setVisible(!plan);
    setTextColour(m_remark, Theme::current().bad);
    if (!plan || (!plan->question.empty() && !confirm(this, toQt(plan->question))))
        return;
    for (const RunPtr& run : plan->takers) {
        ++m_sendsUnderWay;
        const Command& command = plan->command;
        // The command goes to the launch that the user was asked about, however long they took to answer.
        const auto work = [folder = m_store.locate(run->folder), command, launch = run->status->steering.launch] {
            return sendCommand(folder, command, launch);
        };
        inBackground(run->root, this, work, [this, id = run->id, command](const Result<SentCommand>& sent) {
            --m_sendsUnderWay;
            std::erase_if(m_sent[id], [](const SentCommand& own) { return own.record.hasFailed(); });
            m_sent[id].push_back(sent ? *sent : SentCommand::refused(command, sent.error().message));
            showOutcomes();
        });
    }
    // The field goes back to the value in force, since the trainer may never take the new one.
    for (QLineEdit* const field : m_fields) {
        if (field->objectName() == toQt(plan->command.name))
            field->setModified(false);
    }
    showKnobs();
    showOutcomes();
}

} // namespace stepwatch::ui
