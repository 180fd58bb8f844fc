#pragma once

#include "ui/common/latest_job.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QLabel;

namespace stepwatch::ui {

class LaunchDiffView;

/// A few runs' configs side by side, and beside them how their code and packages differ. The runs are the selected
/// ones, joined by the ticked ones if fewer than two are selected.
class DifferencesPanel : public LivePanel {
    Q_OBJECT

public:
    DifferencesPanel(RunStore& store, ViewState& view);

private:
    void refresh() override;
    void showRows(const QStringList& names, const std::vector<std::vector<std::string>>& rows);

    QLabel* m_remark;
    TableModel* m_model;
    ListView* m_table;
    LaunchDiffView* m_launches;
    std::vector<RunPtr> m_runs;
    LatestJob m_job;
};

} // namespace stepwatch::ui
