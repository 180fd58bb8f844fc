#pragma once

#include "stepwatch/export/command_line.h"
#include "stepwatch/export/exporter.h"
#include "ui/common/latest_job.h"
#include "ui/common/throttle.h"
#include "ui/models/table_model.h"
#include "ui/models/view_state.h"

#include <QDialog>

#include <thread>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QProgressBar;

namespace stepwatch::ui {

struct ExportRequest {
    std::vector<std::string> roots;
    std::vector<RunPtr> runs;
    std::vector<RunPtr> ticked;
    ExportFilter filter;
    std::optional<StepRange> zoomed;
    ReadingRules reading = {};
    std::vector<Alias> aliases = {};
    std::vector<Definition> derived = {};
    /// The same runs before names, notes and stitches, as the command would load them.
    std::vector<RunPtr> asRead = {};
    bool hasOwnRuns = false; ///< Some runs are renamed, stitched or read in a way of their own, which the command line
                             ///< cannot reproduce.
    /// The id and the short name of each run, in the order in which the dialog lists them.
    std::vector<std::pair<std::string, std::string>> rows = {};
};

/// Chooses what to export, shows what that would write, and writes it off the window's thread.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(ExportRequest request, QWidget* parent);

    void reject() override;

signals:
    void exported(const QString& message);

private:
    void buildForm();
    void listRuns();
    Result<ExportFilter> filter() const;
    const Layout& chosenLayout() const;
    std::string outputPath() const;
    void chooseLayout(const Layout& layout);
    void matchOutputToLayout();
    void matchLayoutToOutput();
    void includeAbandoned();
    void showLeftOut(const std::string& leftOut);
    std::string commandFor(ExportFilter filter) const;
    void updatePreview();
    void browse();
    void start();
    void write(bool overwrite);
    void finish(const Result<void>& outcome, const QString& message);

    ExportRequest m_request;
    std::set<std::string> m_tickedIds;
    TableModel* m_runs;
    QPlainTextEdit* m_include;
    QPlainTextEdit* m_exclude;
    QLineEdit* m_from;
    QLineEdit* m_to;
    QLineEdit* m_every;
    QCheckBox* m_abandoned;
    QLineEdit* m_config;
    QComboBox* m_layout;
    QLineEdit* m_output;
    QLabel* m_count;
    QLabel* m_leftOut;
    QPushButton* m_includeLeftOut;
    QPlainTextEdit* m_preview;
    QPlainTextEdit* m_command;
    QProgressBar* m_progress;
    QPushButton* m_export = nullptr;
    LatestJob m_previewJob;
    Throttle m_refresh;
    std::jthread m_writer; ///< Declared last, so that it is stopped before other members are destroyed.
};

} // namespace stepwatch::ui
