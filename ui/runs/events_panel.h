#pragma once

#include "stepwatch/engine/answers/event_list.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace stepwatch::ui {

/// Lists the incidents, notes and commands of the listed runs, beside all that is known of the selected one. A click on
/// a row zooms to it. The window title shows the count.
class EventsPanel : public LivePanel {
    Q_OBJECT

public:
    EventsPanel(RunStore& store, ViewState& view);

signals:
    /// Emitted to show a metric. With `wantsCurve`, its own curve is needed rather than its family's layer map.
    void metricChosen(const std::string& name, bool wantsCurve);
    /// Emitted to show the selected run's log at `step`, or at its end if there is no step.
    void logRequested(std::optional<stepwatch::Step> step, bool isAbandoned);

private:
    struct Listed {
        std::string runId;
        ListedEvent event;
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
    QPlainTextEdit* m_text; ///< Takes the place of `m_members` for an event that is not about metrics.
    QLabel* m_wayBack;
    QPushButton* m_note;
    QPushButton* m_showLog;
    QPushButton* m_steer;
    QLabel* m_rules;
    TextMap<Listed> m_byKey;
};

} // namespace stepwatch::ui
