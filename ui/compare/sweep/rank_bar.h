#pragma once

#include "stepwatch/analysis/sweep/ranking.h"
#include "ui/common/number_field.h"
#include "ui/runs/live_panel.h"

class QAction;
class QLabel;
class QMenu;

namespace stepwatch::ui {

/// The controls of the view's RankRule.
class RankBar : public LivePanel {
    Q_OBJECT

public:
    RankBar(RunStore& store, ViewState& view);

    /// Shows what the rule has come to, where it leaves something open, and offers `names` to rank by.
    void showOutcome(const Ranking& ranking, const std::vector<std::string>& names);

private:
    void refresh() override;

    QMenu* makeOptionsMenu();
    void change(const std::function<void(RankRule&)>& edit);

    QComboBox* m_metric;
    QAction* m_lowest = nullptr;
    QAction* m_highest = nullptr;
    QAction* m_takesBest = nullptr;
    NumberField* m_last;
    QLabel* m_axis;
    NumberField* m_budget;
    Ranking m_outcome;
    std::vector<std::string> m_names;
};

} // namespace stepwatch::ui
