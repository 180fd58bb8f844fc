#pragma once

#include "stepwatch/engine/answers/source_answer.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QPlainTextEdit;
class QPushButton;

namespace stepwatch::ui {

class ListView;

/// Lists each file that was read or could not be, those with problems first, and says where the chosen one's numbers
/// went.
class SourcesPanel : public LivePanel {
    Q_OBJECT

public:
    SourcesPanel(RunStore& store, ViewState& view);

private:
    struct ExplainedRun {
        RunPtr asRead;
        std::string name;
        std::shared_ptr<const std::vector<SourceAnswer>> sources = {}; ///< Null until they are worked out.
    };

    /// One row: a source of one run, or a file that gave no run.
    struct Item {
        std::string path;
        std::string run = {};
        const SourceAnswer* source = nullptr; ///< Points into m_runs.
        std::vector<Problem> problems = {};

        bool canBeTaught() const;
        bool hasAlternatives() const;
    };

    void refresh() override;
    void showRows();
    void showChosen();
    const Item* chosen() const;
    void changeReading();
    void teach();

    ListView* m_list;
    TableModel* m_table;
    QPlainTextEdit* m_details;
    QPushButton* m_change;
    QPushButton* m_teach;
    std::map<std::string, ExplainedRun> m_runs; ///< By id.
    std::vector<Item> m_items;
    LatestJob m_job;
};

/// Opens a SourcesPanel in a dialog that deletes itself.
void showSources(RunStore& store, ViewState& view, QWidget* window);

} // namespace stepwatch::ui
