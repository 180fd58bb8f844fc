#include "ui/compare/sweep/analysis_panel.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

namespace stepwatch::ui {

AnalysisPanel::AnalysisPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Analysis"), store, view), m_heading(named(plainLabel(), tr("Analysis rule"))),
      m_warnings(named(plainLabel(), tr("Analysis remarks"))), m_parallel(new ParallelView(store, view)),
      m_keyViews(new KeyViews(store, view)), m_fits(new FitPanel(store, view))
{
    QBoxLayout* const whole = column({m_heading, m_warnings, m_parallel}, 0);
    whole->setStretchFactor(m_parallel, 1);
    auto* const sweep = new QWidget;
    sweep->setLayout(whole);
    QTabWidget* const tabs = m_keyViews->tabs();
    // The fits have the whole width when they show, and must not ask for any of it while they do not.
    m_fits->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    tabs->addTab(m_fits, m_fits->windowTitle());
    QSplitter* const halves = splitterOf({m_keyViews, sweep}, {4000, 6000});
    halves->setChildrenCollapsible(false);
    setLayout(column({halves}));
    setEntrance(tabs);

    connect(m_fits, &FitPanel::figureRequested, this, &AnalysisPanel::figureRequested);
    connect(tabs, &QTabWidget::currentChanged, this, [this, sweep] {
        sweep->setVisible(!showsFits());
        requestRefresh();
        emit viewChanged();
    });
}

void AnalysisPanel::setShowsFits(bool shows)
{
    if (shows != showsFits())
        m_keyViews->tabs()->setCurrentIndex(shows ? m_keyViews->tabs()->indexOf(m_fits) : 0);
}

void AnalysisPanel::refresh()
{
    if (showsFits())
        return;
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
            m_warnings->show();
        }
    });
}

void AnalysisPanel::showAnswer()
{
    const RankAnswer& answer = *m_shown;
    m_parallel->setPlot(m_shown->plot);
    m_keyViews->showSweep({m_shown, &answer.sweep}, *answer.importance);
    std::vector<std::string> warnings = answer.cautions();
    if (const std::size_t leftOut = answer.sweep.ranking.leftOut.size(); leftOut > 0)
        warnings.push_back(counted(leftOut, "run") + " not ranked: see the end of the Table.");
    m_heading->setText(toQt(answer.heading()));
    m_warnings->setText(toQt(joined(warnings, "  ")));
    m_warnings->setVisible(!warnings.empty());
    setTextColour(m_heading, Theme::current().faintText);
    setTextColour(m_warnings, Theme::current().warning);
}

} // namespace stepwatch::ui
