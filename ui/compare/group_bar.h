#pragma once

#include "ui/runs/live_panel.h"

class QLabel;
class QPushButton;

namespace stepwatch::ui {

/// What the runs are grouped by, and how a group is summed up.
class GroupBar : public LivePanel {
    Q_OBJECT

public:
    GroupBar(RunStore& store, ViewState& view);

    void offerKeys(std::vector<std::string> keys);

private:
    void refresh() override;
    void toggleKey(const std::string& key);

    QComboBox* m_keys;
    QPushButton* m_seeds;
    QComboBox* m_centre;
    QComboBox* m_band;
    QLabel* m_fault;
    std::vector<std::string> m_offered{""};
};

} // namespace stepwatch::ui
