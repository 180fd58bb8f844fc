#pragma once

#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QCheckBox;
class QLineEdit;

namespace stepwatch::ui {

class LaunchDiffView;

/// The ticked runs' configs side by side, and beside them how their code and packages differ.
class ConfigDiffPanel : public LivePanel {
    Q_OBJECT

public:
    ConfigDiffPanel(RunStore& store, ViewState& view);

private:
    void refresh() override;
    void refill();

    QLineEdit* m_search;
    QCheckBox* m_equalKeys;
    TableModel* m_model;
    ListView* m_table;
    LaunchDiffView* m_launches;
    std::vector<RunPtr> m_runs;
};

} // namespace stepwatch::ui
