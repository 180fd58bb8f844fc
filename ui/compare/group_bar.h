#pragma once

#include "ui/runs/live_panel.h"

class QLabel;

namespace stepwatch::ui {

/// What the runs are grouped by.
class GroupBar : public LivePanel {
    Q_OBJECT

public:
    GroupBar(RunStore& store, ViewState& view);

    void offerKeys(std::vector<std::string> keys);

private:
    void refresh() override;
    void toggleKey(const std::string& key);

    QComboBox* m_keys;
    QLabel* m_fault;
    std::vector<std::string> m_offered{""};
};

} // namespace stepwatch::ui
