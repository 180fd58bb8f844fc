#pragma once

#include "stepwatch/engine/answers/sweep_answer.h"
#include "ui/common/latest_job.h"
#include "ui/compare/fit_panel.h"
#include "ui/compare/sweep/key_views.h"
#include "ui/compare/sweep/parallel_view.h"

class QLabel;

namespace stepwatch::ui {

/// The Analysis tab: views of which config keys matter, by the ranking that the Table shows, and the fits.
class AnalysisPanel : public LivePanel {
    Q_OBJECT

public:
    AnalysisPanel(RunStore& store, ViewState& view);

    bool showsFits() const { return m_keyViews->tabs()->currentWidget() == m_fits; }

    void setShowsFits(bool shows);

signals:
    /// Emitted when another of its views is chosen.
    void viewChanged();
    void figureRequested(const stepwatch::Sketch& sketch);

private:
    void refresh() override;
    void showAnswer();

    QLabel* m_heading;
    QLabel* m_warnings;
    ParallelView* m_parallel;
    KeyViews* m_keyViews;
    FitPanel* m_fits;
    std::shared_ptr<const SweepAnswer> m_shown;
    LatestJob m_job;
};

} // namespace stepwatch::ui
