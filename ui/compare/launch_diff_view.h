#pragma once

#include "stepwatch/analysis/launches/launch_differences.h"
#include "ui/common/latest_job.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPlainTextEdit;

namespace stepwatch::ui {

/// How two launches differ in packages and code. It hides itself if none of the runs has a launch.
class LaunchDiffView : public QWidget {
    Q_OBJECT

public:
    LaunchDiffView();

    /// Offers every launch of these runs. The pair that a person has chosen stays, for as long as it is among them.
    void setRuns(std::span<const RunPtr> runs);

protected:
    void changeEvent(QEvent* event) override;

private:
    void compare();
    void showLines();

    QComboBox* m_from;
    QLabel* m_arrow;
    QComboBox* m_to;
    QPlainTextEdit* m_text;
    std::vector<NamedLaunch> m_offered;
    std::vector<NamedLaunch> m_compared;
    bool m_isChosen = false;
    std::vector<DiffLine> m_lines;
    LatestJob m_job{"code differences"};
};

} // namespace stepwatch::ui
