#pragma once

#include "stepwatch/engine/answers/sweep_answer.h"
#include "ui/common/latest_job.h"
#include "ui/compare/sweep/key_views.h"
#include "ui/compare/sweep/parallel_view.h"

class QLabel;

namespace stepwatch::ui {

/// Views of which config keys matter, by the ranking that the Table shows.
class SweepPanel : public LivePanel {
    Q_OBJECT

public:
    SweepPanel(RunStore& store, ViewState& view);

private:
    void refresh() override;
    void showAnswer();

    QLabel* m_heading;
    QLabel* m_warnings;
    ParallelView* m_parallel;
    KeyViews* m_keyViews;
    std::shared_ptr<const SweepAnswer> m_shown;
    LatestJob m_job;
};

} // namespace stepwatch::ui
