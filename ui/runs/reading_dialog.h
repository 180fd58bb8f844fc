#pragma once

#include "stepwatch/engine/answers/source_answer.h"
#include "ui/common/latest_job.h"
#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;

namespace stepwatch::ui {

/// Corrects which name is the step in one file and which tells its runs apart, with a preview of the curves.
class ReadingDialog : public QDialog {
    Q_OBJECT

public:
    ReadingDialog(RunStore& store, const SourceAnswer& source, QWidget* parent);

    void accept() override;

private:
    ReadingRules chosenRules() const;
    void preview();

    RunStore& m_store;
    std::string m_path;
    QComboBox* m_step;
    QComboBox* m_split;
    QCheckBox* m_forAll;
    QLabel* m_status;
    TableModel* m_curves;
    LatestJob m_previewJob;
};

} // namespace stepwatch::ui
