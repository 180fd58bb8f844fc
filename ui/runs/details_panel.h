#pragma once

#include "stepwatch/model/provenance.h"
#include "ui/common/latest_job.h"
#include "ui/common/list_view.h"
#include "ui/models/run_store.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QStandardItemModel;

namespace stepwatch::ui {

/// Everything about the selected run that is not a curve.
class DetailsPanel : public QWidget {
    Q_OBJECT

public:
    explicit DetailsPanel(RunStore& store);

private:
    void refresh();
    void refillTree();
    void followLaunch();
    void showProvenance();

    RunStore& m_store;
    QLabel* m_heading;
    QLabel* m_provenance;
    QPushButton* m_reproduce;
    QLabel* m_summary;
    QPushButton* m_showStacks;
    QLineEdit* m_search;
    QStandardItemModel* m_model;
    ListView* m_tree;
    RunPtr m_run;
    ProvenancePtr m_launch; ///< The latest launch of the run.
    std::size_t m_changedLines = 0;
    LatestJob m_lineCount;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
