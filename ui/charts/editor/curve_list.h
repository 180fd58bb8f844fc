#pragma once

#include "ui/common/assisted_field.h"
#include "ui/models/run_store.h"

class QBoxLayout;

namespace stepwatch::ui {

/// A field for each curve of a chart, and an empty one for the next.
class CurveList : public QWidget {
    Q_OBJECT

public:
    explicit CurveList(RunStore& store);

    /// Shows the curves, but keeps the typed text if it already means these curves.
    void showCurves(const std::vector<MetricChoice>& curves);
    void clear();
    void focusEmptyField();

signals:
    void edited(const std::vector<stepwatch::MetricChoice>& curves);
    void editingFinished();

private:
    struct Row {
        AssistedField* field = nullptr;
        std::optional<MetricChoice> choice; ///< The last valid meaning of the field's text.
    };

    void addRow(const std::optional<MetricChoice>& choice);
    void take(const AssistedField* field, bool isFinished);
    void showFaults();
    std::vector<MetricChoice> curves() const;

    RunStore& m_store;
    QBoxLayout* m_layout;
    std::vector<Row> m_rows;
    Throttle m_faults;
};

} // namespace stepwatch::ui
