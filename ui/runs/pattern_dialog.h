#pragma once

#include "stepwatch/formats/console/pattern_preview.h"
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
    std::shared_ptr<const std::string> m_log; ///< Null until it has been read.
    int m_edits = 0;                          ///< Tells a preview that has gone stale.
};

} // namespace stepwatch::ui
