#pragma once

#include "stepwatch/analysis/run_commands.h"
#include "ui/models/run_store.h"

#include <QWidget>

class QBoxLayout;
class QLabel;
class QLineEdit;

namespace stepwatch::ui {

/// The actions and knobs that some runs' trainers have declared, and what became of the latest commands.
class CommandPanel : public QWidget {
    Q_OBJECT

public:
    explicit CommandPanel(RunStore& store);

    void setRuns(std::vector<RunPtr> runs);

private:
    void buildControls();
    QWidget* actionButtons();
    QLayout* knobRow(const CommandChoices::Dial& knob);
    void showKnobs();
    void showOutcomes();
    void send(const std::string& text);

    RunStore& m_store;
    std::vector<RunPtr> m_runs;
    std::vector<RunPtr> m_takers; ///< The entries of `m_runs` that accept commands.
    CommandChoices m_choices;
    TextMap<std::vector<SentCommand>> m_sent; ///< Commands sent to each run, until its status lists them.
    int m_sendsUnderWay = 0;
    QBoxLayout* m_layout;
    QWidget* m_controls = nullptr;
    std::vector<QLineEdit*> m_fields; ///< One for each knob.
    QLabel* m_remark;
    QLabel* m_outcomes;
};

} // namespace stepwatch::ui
