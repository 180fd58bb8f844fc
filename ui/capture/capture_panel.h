#pragma once

#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/export/selection.h"
#include "ui/capture/capture_form.h"
#include "ui/models/run_store.h"
#include "ui/models/view_state.h"

class QLabel;
class QMenu;
class QPushButton;

namespace stepwatch::ui {

class CommandPanel;

/// Edits what the selected runs' trainers record, and shows the actual outcome of each edit. A CommandPanel is at its
/// top.
class CapturePanel : public QWidget {
    Q_OBJECT

public:
    CapturePanel(RunStore& store, const ViewState& view);

    /// Names the runs of each edit that has not been applied.
    QStringList unappliedEdits() const;

signals:
    void exportRequested(const stepwatch::ExportFilter& filter, const std::vector<stepwatch::RunPtr>& runs);

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// What is known of one selected run's policy file.
    struct Followed {
        std::optional<std::string> seenText; ///< The policy text that the edit in the form started from.
        std::optional<std::string> ownText;  ///< Text that this panel has written, and that is not yet in a snapshot.
        std::optional<std::string> replacedText;
        bool changedByOthers = false;
        std::string error;
    };

    /// An edit that was not applied before other runs were selected.
    struct Unapplied {
        QString title;
        CaptureForm::Draft draft;
        std::map<std::string, Followed> followed;
        CapturePolicy shown;
        std::optional<CapturePolicy> base;
    };

    void switchFrom(const std::vector<RunPtr>& before);
    bool hasUnappliedEdit(const std::vector<RunPtr>& runs) const;
    CapturePolicy requestedOf(const Run& run) const;
    /// The run's own policy with the form's edits. Nothing while a field is invalid.
    std::optional<CapturePolicy> editedPolicyOf(const Run& run) const;
    QString warnings() const;
    void refresh();
    void revert();
    void showState();
    QString stateOf(const Run& run, QColor& colour);
    void apply();
    void applied(const std::string& runId, const Result<std::string>& outcome);
    void fillMenu(QMenu& menu);
    void showCode();
    bool isEdited() const;

    RunStore& m_store;
    const ViewState& m_view;
    std::vector<RunPtr> m_runs;
    std::map<std::string, Followed> m_followed;
    std::map<std::vector<std::string>, Unapplied> m_unapplied; ///< Keyed by the ids of the runs that each edit is for.
    std::map<std::string, bool> m_readOnly; ///< Whether each run's policy is read-only, once that is known.
    CapturePolicy m_shown;
    std::optional<CapturePolicy> m_base; ///< The form as it was before the user typed.
    int m_writesUnderWay = 0;
    QLabel* m_heading;
    CommandPanel* m_commands;
    QLabel* m_warning;
    QLabel* m_state;
    CaptureForm* m_form;
    QLabel* m_forecast;
    QPushButton* m_apply;
    QPushButton* m_revert;
    QPushButton* m_code;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
