#pragma once

#include "stepwatch/engine/logs/pattern_trial.h"
#include "ui/common/latest_job.h"
#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

#include <QDialog>

class QLabel;
class QPlainTextEdit;

namespace stepwatch::ui {

class ListView;

/// Edits the patterns for log lines, with a live preview of what they extract from one log.
class PatternDialog : public QDialog {
    Q_OBJECT

public:
    /// `log` may be empty, and then there is nothing to preview.
    PatternDialog(RunStore& store, const std::string& log, QWidget* parent);

    void accept() override;

private:
    void loadLog(const std::string& path);
    void preview();
    void showPreview(const PatternPreview& preview);

    RunStore& m_store;
    QPlainTextEdit* m_patterns;
    QLabel* m_status;
    ListView* m_lines;
    TableModel* m_table;
    QPushButton* m_apply = nullptr;
    std::optional<PatternTrial> m_log; ///< Nothing until it has been read.
    LatestJob m_previewJob;
};

} // namespace stepwatch::ui
