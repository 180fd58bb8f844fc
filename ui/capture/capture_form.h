#pragma once

#include "stepwatch/record/capture_policy.h"
#include "ui/common/list_view.h"
#include "ui/models/metric_tree.h"
#include "ui/models/table_model.h"

class QButtonGroup;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace stepwatch::ui {

/// The fields of a capture policy, with what each pattern keeps and what is wrong with each field.
class CaptureForm : public QWidget {
    Q_OBJECT

public:
    /// The form as it was typed, valid or not.
    struct Draft {
        int mode = 0;
        bool hasList = false;
        QStringList texts;
    };

    CaptureForm();

    void setNames(std::vector<std::string> names);

    const std::vector<std::string>& names() const { return m_names; }

    void setPolicy(const CapturePolicy& policy);

    Draft draft() const;
    void setDraft(const Draft& draft);

    /// The policy in the form; nullopt while a field is invalid.
    const std::optional<CapturePolicy>& policy() const { return m_policy; }

signals:
    void edited();

private:
    enum Mode { Everything, Patterns, Nothing };

    struct Field {
        QLineEdit* edit;
        QLabel* error;
    };

    void readFields();
    void showPatterns(const CapturePolicy& policy);
    void showMatches(const CapturePolicy& policy);
    CapturePolicy capturePart() const;

    std::vector<std::string> m_names;
    std::optional<CapturePolicy> m_policy;
    QButtonGroup* m_mode;
    QPlainTextEdit* m_patterns;
    QPlainTextEdit* m_exclusions;
    QLabel* m_matches;
    MetricTree* m_tree;
    ListView* m_treeView;
    Field m_historyInterval;
    Field m_saveInterval;
    Field m_fixedSteps;
    bool m_hasList = false; ///< Whether the patterns apply. Like the filter, this is kept while capture is paused.
    bool m_filling = false;
};

} // namespace stepwatch::ui
