#include "ui/capture/capture_form.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_draft.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QFormLayout>
#include <QRadioButton>
#include <QScopedValueRollback>

namespace stepwatch::ui {
namespace {

/// Ticks a branch by its children, and returns the state.
Qt::CheckState showTicks(QStandardItem* item, const CapturePolicy& policy)
{
    Qt::CheckState state =
        !item->hasChildren() && policy.captures(MetricTree::pathOf(item->index())) ? Qt::Checked : Qt::Unchecked;
    for (int row = 0; row < item->rowCount(); ++row) {
        const Qt::CheckState child = showTicks(item->child(row), policy);
        state = row == 0 || child == state ? child : Qt::PartiallyChecked;
    }
    item->setCheckable(true);
    item->setCheckState(state);
    return state;
}

QString intervalText(std::optional<Step> interval)
{
    return interval ? QString::number(*interval) : QString();
}

} // namespace

CaptureForm::CaptureForm()
    : m_enabled(named(new QCheckBox(tr("Recording is on")), tr("Recording is on"))), m_mode(new QButtonGroup(this)),
      m_patterns(linesField(tr("Patterns"), tr("One glob a line, such as train/*"), 3)),
      m_matches(named(plainLabel(), tr("Pattern matches"))), m_tree(new MetricTree(this)),
      m_treeView(new ListView(tr("Captured metrics"), tr("No metric has been logged yet"))),
      m_saveInterval{textField(tr("Save every"), tr("never")), plainLabel()},
      m_fixedSteps{textField(tr("Also save at"), tr("100, 500, 1k")), plainLabel()},
      m_historyInterval{textField(tr("History every"), tr("never")), plainLabel()}
{
    QBoxLayout* const modes = row({});
    for (const auto& [text, mode] :
         {std::pair(tr("Everything"), Everything), {tr("Matching"), Patterns}, {tr("Nothing"), Nothing}}) {
        m_mode->addButton(named(new QRadioButton(text), text), mode);
        modes->addWidget(m_mode->button(mode));
    }
    m_treeView->setModel(m_tree);
    m_treeView->setHeaderHidden(true);
    m_treeView->setRootIsDecorated(true);
    m_treeView->setIndentation(14);
    m_treeView->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_saveInterval.edit->setToolTip(tr("Steps between step files"));
    m_historyInterval.edit->setToolTip(tr("Steps between the points that the journal keeps for the charts"));
    auto* const form = new QFormLayout;
    for (const Field& field : {m_saveInterval, m_fixedSteps, m_historyInterval}) {
        form->addRow(field.edit->accessibleName(),
                     column({field.edit, named(field.error, tr("%1 error").arg(field.edit->accessibleName()))}, 0));
        connect(field.edit, &QLineEdit::textChanged, this, &CaptureForm::readFields);
    }
    // A layout with wrapped text would leave no room for the tree's own minimum.
    QBoxLayout* const tree = row({m_treeView});
    tree->addStrut(70);
    QBoxLayout* const whole = column({m_enabled, modes, m_patterns, m_matches, tree, form}, 0);
    whole->setStretchFactor(tree, 1);
    setLayout(whole);

    connect(m_enabled, &QCheckBox::toggled, this, &CaptureForm::readFields);
    connect(m_mode, &QButtonGroup::idClicked, this, &CaptureForm::readFields);
    connect(m_patterns, &QPlainTextEdit::textChanged, this, [this] {
        if (!m_filling)
            m_mode->button(Patterns)->setChecked(true);
        readFields();
    });
    connect(m_tree, &QStandardItemModel::itemChanged, this, [this](const QStandardItem* item) {
        if (m_filling)
            return;
        showPatterns(
            withCaptured(capturePart(), MetricTree::pathOf(item->index()), item->checkState() == Qt::Checked, m_names));
        readFields();
    });
    setPolicy({});
}

void CaptureForm::setNames(std::vector<std::string> names)
{
    if (names == m_names)
        return;
    m_names = std::move(names);
    const bool wasEmpty = m_tree->rowCount() == 0;
    m_tree->setNames(m_names);
    if (wasEmpty && m_names.size() <= 40)
        m_treeView->expandAll();
    showMatches(capturePart());
}

void CaptureForm::showPatterns(const CapturePolicy& policy)
{
    const QScopedValueRollback guard(m_filling, true);
    const auto& patterns = policy.metricsToCapture;
    m_mode->button(!patterns ? Everything : patterns->empty() ? Nothing : Patterns)->setChecked(true);
    m_patterns->setPlainText(patterns ? toQt(joined(*patterns, "\n")) : QString());
}

void CaptureForm::setPolicy(const CapturePolicy& policy)
{
    showPatterns(policy);
    {
        const QScopedValueRollback guard(m_filling, true);
        m_enabled->setChecked(policy.enabled);
        m_saveInterval.edit->setText(intervalText(policy.saveInterval));
        m_fixedSteps.edit->setText(toQt(stepListText(policy.fixedSteps)));
        m_historyInterval.edit->setText(intervalText(policy.historyInterval));
    }
    readFields();
}

CapturePolicy CaptureForm::capturePart() const
{
    if (m_mode->checkedId() == Everything)
        return {};
    return {.metricsToCapture = m_mode->checkedId() == Patterns ? linesOf(m_patterns) : std::vector<std::string>()};
}

void CaptureForm::showMatches(const CapturePolicy& policy)
{
    const QScopedValueRollback guard(m_filling, true);
    for (int row = 0; row < m_tree->rowCount(); ++row)
        showTicks(m_tree->item(row), policy);
    QStringList lines;
    bool doubtful = policy.metricsToCapture && policy.metricsToCapture->empty();
    for (const std::string& pattern : policy.metricsToCapture.value_or(std::vector<std::string>())) {
        std::vector<std::string> kept;
        std::ranges::copy_if(m_names, std::back_inserter(kept),
                             [&](const std::string& name) { return globMatches(pattern, name); });
        doubtful = doubtful || kept.empty();
        if (kept.empty())
            lines.prepend(tr("%1 matches nothing so far").arg(toQt(pattern)));
        else
            lines << tr("%1 keeps %2: %3").arg(toQt(pattern), QString::number(kept.size()), toQt(joined(kept, ", ")));
    }
    if (lines.isEmpty())
        lines << (!policy.metricsToCapture         ? tr("Every metric, new ones too")
                  : m_mode->checkedId() == Nothing ? tr("No metric is kept")
                                                   : tr("Type a pattern, or tick a metric"));
    m_matches->setToolTip(plainToolTip(lines.join('\n')));
    if (lines.size() > 4)
        lines = lines.mid(0, 3) << tr("and %1 more patterns").arg(lines.size() - 3);
    for (QString& line : lines)
        line = fontMetrics().elidedText(line, Qt::ElideRight, std::max(width(), 260));
    m_matches->setText(lines.join('\n'));
    setTextColour(m_matches, doubtful ? Theme::current().warning : Theme::current().faintText);
}

void CaptureForm::readFields()
{
    if (m_filling)
        return;
    bool valid = m_mode->checkedId() != Patterns || !linesOf(m_patterns).empty();
    const auto read = [&](const Field& field, const auto& parse, auto& target) {
        const auto parsed = parse(field.edit->text().toStdString());
        field.error->setText(parsed ? QString() : toQt(parsed.error().message));
        field.error->setVisible(!parsed);
        setTextColour(field.error, Theme::current().bad);
        valid = valid && parsed;
        target = parsed.value_or(target);
    };
    CapturePolicy policy = capturePart();
    policy.enabled = m_enabled->isChecked();
    read(m_saveInterval, parseInterval, policy.saveInterval);
    read(m_fixedSteps, parseStepList, policy.fixedSteps);
    read(m_historyInterval, parseInterval, policy.historyInterval);
    showMatches(policy);
    if (const auto checked = policy.validate(); !checked) {
        m_matches->setText(toQt(checked.error().message));
        valid = false;
    }
    m_policy = valid ? std::optional(policy) : std::nullopt;
    emit edited();
}

} // namespace stepwatch::ui
