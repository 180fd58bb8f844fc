#pragma once

#include "stepwatch/engine/answers/sweep_answer.h"
#include "ui/common/latest_job.h"
#include "ui/compare/sweep/key_views.h"
#include "ui/compare/sweep/parallel_view.h"
#include "ui/compare/sweep/rank_bar.h"

namespace stepwatch::ui {

/// The listed runs ranked at an equal budget on the charts' x axis, beside views of which keys matter.
class SweepPanel : public LivePanel {
    Q_OBJECT

public:
    SweepPanel(RunStore& store, ViewState& view);

private:
    void refresh() override;
    void showAnswer();
    void showRanking(const RankAnswer& answer);

    RankBar* m_bar;
    QLabel* m_heading;
    QLabel* m_warnings;
    TableModel* m_model;
    ListView* m_table;
    ParallelView* m_parallel;
    KeyViews* m_keyViews;
    QStringList m_headers;
    std::size_t m_longestName = 0;
    std::shared_ptr<const SweepAnswer> m_shown;
    LatestJob m_job;
};

} // namespace stepwatch::ui
