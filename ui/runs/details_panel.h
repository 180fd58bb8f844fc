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

/// The side panel's Run tab: everything about the selected run that is neither a curve nor an event.
class DetailsPanel : public QWidget {
    Q_OBJECT

public:
    explicit DetailsPanel(RunStore& store);

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    void showState();
    void refillTree();
    void followLaunch();
    void showProvenance();

    RunStore& m_store;
    QLabel* m_heading;
    QLabel* m_state;
    QLabel* m_provenance;
    QLabel* m_command;
    QPushButton* m_copy;
    QPushButton* m_reproduce;
    QLabel* m_summary;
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
