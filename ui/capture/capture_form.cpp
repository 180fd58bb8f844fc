#include "ui/capture/capture_form.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_draft.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QButtonGroup>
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
    : m_mode(new QButtonGroup(this)), m_patterns(linesField(tr("Patterns"), tr("One glob a line: train/*"), 2)),
      m_exclusions(linesField(tr("Exclusions"), tr("One glob a line: debug/*"), 2)),
      m_matches(named(plainLabel(), tr("Pattern matches"))), m_tree(new MetricTree(this)),
      m_treeView(new ListView(tr("Captured metrics"), tr("No metric has been logged yet"))),
      m_historyInterval{textField(tr("Chart point every"), tr("never")), plainLabel()},
      m_saveInterval{textField(tr("Step file every"), tr("never")), plainLabel()},
      m_fixedSteps{textField(tr("Step file also at"), tr("100, 500, 1k")), plainLabel()}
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
    auto* const filter = new QFormLayout;
    filter->addRow(tr("Match"), m_patterns);
    filter->addRow(tr("Except"), m_exclusions);
    auto* const intervals = new QFormLayout;
    for (const Field& field : {m_historyInterval, m_saveInterval, m_fixedSteps}) {
        QBoxLayout* const entry = row({field.edit});
        if (field.edit != m_fixedSteps.edit)
            entry->addWidget(new QLabel(tr("steps")));
        intervals->addRow(field.edit->accessibleName(),
                          column({entry, named(field.error, tr("%1 error").arg(field.edit->accessibleName()))}, 0));
        connect(field.edit, &QLineEdit::textChanged, this, &CaptureForm::readFields);
    }
    QLabel* const explanation = plainLabel(tr("A step file is a JSON file of the latest values, not a checkpoint."));
    explanation->setForegroundRole(QPalette::PlaceholderText);
    QLabel* const heading = headingLabel();
    heading->setText(tr("What to record"));
    // A layout with wrapped text would ignore the tree's minimum height.
    QBoxLayout* const tree = row({m_treeView});
    tree->addStrut(70);
    QBoxLayout* const whole = column({heading, modes, filter, m_matches, tree, intervals, explanation}, 0);
    whole->setStretchFactor(tree, 1);
    setLayout(whole);

    connect(m_mode, &QButtonGroup::idClicked, this, [this](int mode) {
        m_hasList = mode == Nothing ? m_hasList : mode == Patterns;
        readFields();
    });
    connect(m_patterns, &QPlainTextEdit::textChanged, this, [this] {
        if (!m_filling) {
            m_hasList = !linesOf(m_patterns).empty();
            m_mode->button(m_hasList ? Patterns : Everything)->setChecked(true);
        }
        readFields();
    });
    connect(m_exclusions, &QPlainTextEdit::textChanged, this, &CaptureForm::readFields);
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
    m_hasList = policy.metricsToCapture.has_value();
    m_mode->button(!policy.enabled ? Nothing : m_hasList ? Patterns : Everything)->setChecked(true);
    m_patterns->setPlainText(toQt(joined(policy.metricsToCapture.value_or(std::vector<std::string>()), "\n")));
    m_exclusions->setPlainText(toQt(joined(policy.metricsToExclude, "\n")));
}

void CaptureForm::setPolicy(const CapturePolicy& policy)
{
    showPatterns(policy);
    {
        const QScopedValueRollback guard(m_filling, true);
        m_saveInterval.edit->setText(intervalText(policy.saveInterval));
        m_fixedSteps.edit->setText(toQt(stepListText(policy.fixedSteps)));
        m_historyInterval.edit->setText(intervalText(policy.historyInterval));
    }
    readFields();
}

CaptureForm::Draft CaptureForm::draft() const
{
    return {m_mode->checkedId(),
            m_hasList,
            {m_patterns->toPlainText(), m_exclusions->toPlainText(), m_historyInterval.edit->text(),
             m_saveInterval.edit->text(), m_fixedSteps.edit->text()}};
}

void CaptureForm::setDraft(const Draft& draft)
{
    {
        const QScopedValueRollback guard(m_filling, true);
        m_mode->button(draft.mode)->setChecked(true);
        m_hasList = draft.hasList;
        QStringListIterator texts(draft.texts);
        for (QPlainTextEdit* const field : {m_patterns, m_exclusions})
            field->setPlainText(texts.next());
        for (const Field& field : {m_historyInterval, m_saveInterval, m_fixedSteps})
            field.edit->setText(texts.next());
    }
    readFields();
}

CapturePolicy CaptureForm::capturePart() const
{
    return {.metricsToCapture = m_hasList ? std::optional(linesOf(m_patterns)) : std::nullopt,
            .enabled = m_mode->checkedId() != Nothing,
            .metricsToExclude = linesOf(m_exclusions)};
}

void CaptureForm::showMatches(const CapturePolicy& policy)
{
    const QScopedValueRollback guard(m_filling, true);
    for (int row = 0; row < m_tree->rowCount(); ++row)
        showTicks(m_tree->item(row), policy);
    QStringList lines;
    bool doubtful = !policy.enabled || (policy.metricsToCapture && policy.metricsToCapture->empty());
    const auto describe = [&](const std::string& pattern, bool excludes) {
        std::vector<std::string> matched;
        std::ranges::copy_if(m_names, std::back_inserter(matched), [&](const std::string& name) {
            return globMatches(pattern, name) && (excludes || policy.captures(name));
        });
        doubtful = doubtful || matched.empty();
        if (matched.empty())
            lines.prepend(tr("%1 matches nothing so far").arg(toQt(pattern)));
        else
            lines << (excludes ? tr("%1 leaves out %2: %3") : tr("%1 keeps %2: %3"))
                         .arg(toQt(pattern), QString::number(matched.size()), toQt(joined(matched, ", ")));
    };
    for (const std::string& pattern : policy.metricsToCapture.value_or(std::vector<std::string>()))
        describe(pattern, false);
    for (const std::string& pattern : policy.metricsToExclude)
        describe(pattern, true);
    if (!policy.enabled)
        lines = {tr("Recording is paused; training goes on")};
    else if (!policy.metricsToCapture)
        lines << (lines.isEmpty() ? tr("Every metric, new ones too") : tr("Every other metric, new ones too"));
    else if (policy.metricsToCapture->empty())
        lines = {tr("No metric is kept: type a pattern, or tick one")};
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
    bool valid = true;
    const auto read = [&](const Field& field, const auto& parse, auto& target) {
        const auto parsed = parse(field.edit->text().toStdString());
        field.error->setText(parsed ? QString() : toQt(parsed.error().message));
        field.error->setVisible(!parsed);
        setTextColour(field.error, Theme::current().bad);
        valid = valid && parsed;
        target = parsed.value_or(target);
    };
    CapturePolicy policy = capturePart();
    for (QWidget* const field : std::initializer_list<QWidget*>{m_patterns, m_exclusions, m_treeView})
        field->setEnabled(policy.enabled);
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
