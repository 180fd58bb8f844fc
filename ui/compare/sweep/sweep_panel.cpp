#include "ui/compare/sweep/sweep_panel.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

SweepPanel::SweepPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Sweep"), store, view), m_heading(named(plainLabel(), tr("Analysis rule"))),
      m_warnings(named(plainLabel(), tr("Analysis remarks"))), m_parallel(new ParallelView(store, view)),
      m_keyViews(new KeyViews(store, view))
{
    QSplitter* const views = splitterOf({m_parallel, m_keyViews}, {6000, 4000});
    QBoxLayout* const remarks = row({m_heading, m_warnings});
    remarks->setStretch(0, 1);
    remarks->setStretch(1, 1);
    QBoxLayout* const whole = column({remarks, views});
    whole->setStretchFactor(views, 1);
    setLayout(whole);
    setEntrance(m_parallel);
}

void SweepPanel::refresh()
{
    const auto work = [subjects = m_store.list().subjects(&ListedRun::passesFilter), settings = m_view.settings().runs,
                       axis = m_view.plot().xAxis, earlier = m_shown] {
        return SweepAnswer::of(subjects, settings, axis, earlier.get()).map([](SweepAnswer answer) {
            return std::make_shared<const SweepAnswer>(std::move(answer));
        });
    };
    m_job.request(work, [this](const Result<std::shared_ptr<const SweepAnswer>>& answer) {
        if (answer) {
            m_shown = *answer;
            showAnswer();
        } else {
            m_warnings->setText(toQt(answer.error().message));
        }
    });
}

void SweepPanel::showAnswer()
{
    const RankAnswer& answer = *m_shown;
    m_parallel->setPlot(m_shown->plot);
    m_keyViews->showSweep({m_shown, &answer.sweep}, *answer.importance);
    std::vector<std::string> warnings = answer.cautions();
    if (const std::size_t leftOut = answer.sweep.ranking.leftOut.size(); leftOut > 0)
        warnings.push_back(counted(leftOut, "run") + " not ranked: see the end of the Table.");
    m_heading->setText(toQt(answer.heading()));
    m_warnings->setText(toQt(joined(warnings, "  ")));
    setTextColour(m_heading, Theme::current().faintText);
    setTextColour(m_warnings, Theme::current().warning);
}

} // namespace stepwatch::ui
