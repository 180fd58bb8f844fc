#pragma once

#include "stepwatch/analysis/episodes.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QLabel;
class QPushButton;

namespace stepwatch::ui {

/// What went wrong in the listed runs, an episode a row, and beside that what moved in the chosen one. Choosing a row
/// zooms to it. The window title carries the count.
class IncidentsPanel : public LivePanel {
    Q_OBJECT

public:
    IncidentsPanel(RunStore& store, ViewState& view);

signals:
    /// With `wantsCurve`, its family's map will not do.
    void metricChosen(const std::string& name, bool wantsCurve);
    /// Of the selected run. With no step, its end.
    void logRequested(std::optional<stepwatch::Step> step, bool isAbandoned);
    /// For the selected run.
    void steeringRequested();

private:
    struct Listed {
        std::string runId;
        Episode episode;
    };

    void refresh() override;
    const Listed* chosen() const;
    void showChosen();
    void showLog();
    void showRules();
    void zoomTo(std::size_t member, bool wantsCurve);

    TableModel* m_model;
    ListView* m_table;
    TableModel* m_memberModel;
    ListView* m_members;
    QLabel* m_account;
    QPushButton* m_note;
    QPushButton* m_showLog;
    QPushButton* m_steer;
    QLabel* m_rules;
    TextMap<Listed> m_byKey;
};

} // namespace stepwatch::ui
