#include "ui/charts/editor/curve_list.h"

#include "stepwatch/workspace/chart_draft.h"
#include "ui/common/controls.h"

namespace stepwatch::ui {

CurveList::CurveList(RunStore& store) : m_store(store), m_layout(column({}, 0)), m_faults(250, [this] { showFaults(); })
{
    setLayout(m_layout);
    connect(&store, &RunStore::changed, this, [this] {
        if (isVisible())
            m_faults.request();
    });
}

std::vector<MetricChoice> CurveList::curves() const
{
    std::vector<MetricChoice> all;
    for (const Row& row : m_rows) {
        if (row.choice)
            all.push_back(*row.choice);
    }
    return all;
}

void CurveList::clear()
{
    for (const Row& row : std::exchange(m_rows, {})) {
        row.field->hide();
        row.field->setParent(nullptr);
        row.field->deleteLater();
    }
}

void CurveList::showCurves(const std::vector<MetricChoice>& wanted)
{
    if (!m_rows.empty() && curves() == wanted)
        return;
    const bool hadFocus = isAncestorOf(window()->focusWidget());
    clear();
    for (const MetricChoice& choice : wanted)
        addRow(choice);
    addRow(std::nullopt);
    if (hadFocus)
        focusEmptyField();
    m_faults.request();
}

void CurveList::focusEmptyField()
{
    if (!m_rows.empty())
        m_rows.back().field->setFocus();
}

void CurveList::addRow(const std::optional<MetricChoice>& choice)
{
    const auto complete = [this](std::string_view text, std::size_t cursor) {
        return completionsFor(Field::Expression, text, cursor, m_store.metricNames(), m_store.list().subjects());
    };
    QLineEdit* const edit = viewFilterField(tr("Curve %1").arg(m_rows.size() + 1), tr("A metric, or exp(train/loss)"));
    edit->setToolTip(tr("A metric, a glob, an expression such as mean({eval/*/acc}), or NAME = EXPRESSION.\n"
                        "Metrics can also be dragged here from the list."));
    edit->setAcceptDrops(false);
    auto* const field = new AssistedField(edit, complete);
    field->setText(choice ? curveText(*choice) : "");
    edit->setCursorPosition(0);
    m_layout->addWidget(field);
    setTabOrder(m_rows.empty() ? static_cast<QWidget*>(this) : m_rows.back().field->edit(), edit);
    m_rows.push_back({field, choice});
    connect(field, &AssistedField::edited, this, [this, field] { take(field, false); });
    connect(edit, &QLineEdit::editingFinished, this, [this, field] { take(field, true); });
    connect(edit, &QLineEdit::returnPressed, this, &CurveList::focusEmptyField);
}

/// A name that no run has is usually half typed. It is accepted once editing ends, since it may be logged later.
void CurveList::take(const AssistedField* field, bool isFinished)
{
    const auto row = std::ranges::find(m_rows, field, &Row::field);
    if (row == m_rows.end() || (row->choice && curveText(*row->choice) == field->text() && isFinished))
        return emit editingFinished();
    const DraftCurve draft = parseCurve(field->text(), m_store.list().subjects());
    if (draft.fault.empty() || (isFinished && draft.choice))
        row->choice = draft.choice;
    row->field->setRemark(draft.fault);
    if (!m_rows.back().field->text().empty())
        addRow(std::nullopt);
    emit edited(curves());
    if (isFinished)
        emit editingFinished();
}

void CurveList::showFaults()
{
    const std::vector<Subject> subjects = m_store.list().subjects();
    for (const auto& [field, choice] : m_rows) {
        const std::string fault = parseCurve(field->text(), subjects).fault;
        field->setRemark(fault.empty() && choice ? m_store.faultOf(choice->pattern) : fault);
    }
}

} // namespace stepwatch::ui
