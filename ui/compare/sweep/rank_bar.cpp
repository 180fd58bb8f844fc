#include "ui/compare/sweep/rank_bar.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"

#include <QMenu>
#include <QWidgetAction>

namespace stepwatch::ui {

RankBar::RankBar(RunStore& store, ViewState& view)
    : LivePanel({}, store, view), m_metric(named(new QComboBox, tr("Rank by"))),
      m_last(new NumberField(tr("Last points"), 44, 0)), m_axis(oneLineLabel()),
      m_budget(new NumberField(tr("Budget"), 76, -infinity))
{
    m_last->setToolTip(tr("How many points are averaged; by default a tenth of them"));
    m_budget->setToolTip(tr("Where on the x axis all runs are judged; by default the furthest that all reached, apart "
                            "from failed and short ones. Type end for each run's own end."));
    m_budget->allowEnd();
    QPushButton* const options = named(new QPushButton(tr("Options")), tr("Ranking options"));
    options->setMenu(makeOptionsMenu());
    setLayout(row({new QLabel(tr("Rank by")), m_metric, m_axis, m_budget, options}));

    connect(m_metric, &QComboBox::textActivated, this, [this](const QString& name) {
        change([&](RankRule& rule) {
            rule.metric = name.toStdString();
            rule.highestFirst.reset();
        });
    });
    connect(m_last, &NumberField::valueTyped, this, [this](std::optional<double> count) {
        change([=](RankRule& rule) {
            rule.last = count ? std::optional<std::size_t>(clampedStep(*count)) : std::nullopt;
        });
    });
    connect(m_budget, &NumberField::valueTyped, this,
            [this](std::optional<double> at) { change([=](RankRule& rule) { rule.at = at; }); });
}

QMenu* RankBar::makeOptionsMenu()
{
    auto* const menu = new QMenu(this);
    const auto addChoice = [&](const QString& text, const std::function<void(RankRule&)>& edit) {
        QAction* const action = menu->addAction(text, this, [this, edit] {
            change(edit);
            refresh();
        });
        action->setCheckable(true);
        return action;
    };
    m_lowest = addChoice(tr("Lower Is Better"), [](RankRule& rule) { rule.highestFirst = false; });
    m_highest = addChoice(tr("Higher Is Better"), [](RankRule& rule) { rule.highestFirst = true; });
    menu->addSeparator();
    m_takesBest = addChoice(tr("Best So Far"), [](RankRule& rule) { rule.takesBest = !rule.takesBest; });
    auto* const points = new QWidget(menu);
    points->setLayout(row({new QLabel(tr("Mean of the last")), m_last, new QLabel(tr("points")), 1}, panelGap));
    auto* const field = new QWidgetAction(menu);
    field->setDefaultWidget(points);
    menu->addAction(field);
    return menu;
}

void RankBar::change(const std::function<void(RankRule&)>& edit)
{
    RankRule rule = m_view.settings().runs.ranking;
    edit(rule);
    m_view.apply(edits::rankBy(std::move(rule)));
}

void RankBar::showOutcome(const Ranking& ranking, const std::vector<std::string>& names)
{
    m_names = names;
    m_outcome = {ranking.metric, ranking.axis, ranking.better, ranking.at, ranking.last};
    refresh();
}

void RankBar::refresh()
{
    const RankRule& rule = m_view.settings().runs.ranking;
    std::vector<std::string> names = m_names;
    const std::string& metric = rule.metric.empty() ? m_outcome.metric : rule.metric;
    if (std::ranges::find(names, metric) == names.end())
        names.push_back(metric);
    offerMetrics(m_metric, names, metric);
    m_highest->setChecked(rule.highestFirst.value_or(m_outcome.better.isHigher));
    m_lowest->setChecked(!m_highest->isChecked());
    m_takesBest->setChecked(rule.takesBest);
    m_last->setEnabled(!rule.takesBest);
    m_last->setValue(rule.last);
    m_last->setPlaceholderText(rule.takesBest ? QString() : QString::number(m_outcome.last));
    m_axis->setText(fontMetrics().elidedText(tr("at %1").arg(toQt(m_view.plot().xAxis.title())), Qt::ElideMiddle, 120));
    m_budget->setUnit(m_view.plot().xAxis.unit());
    m_budget->setValue(rule.at);
    m_budget->setPlaceholderText(
        toQt(m_outcome.at == eachRunsEnd ? "end" : positionText(m_outcome.at, m_outcome.axis.unit())));
}

} // namespace stepwatch::ui
