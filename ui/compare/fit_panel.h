#pragma once

#include "stepwatch/analysis/fit/run_fits.h"
#include "ui/charts/sketch_chart.h"
#include "ui/common/latest_job.h"
#include "ui/common/number_field.h"
#include "ui/runs/live_panel.h"

class QPlainTextEdit;
class QPushButton;

namespace stepwatch::ui {

/// A power law through the ticked runs' last points, or along each of them.
class FitPanel : public LivePanel {
    Q_OBJECT

public:
    FitPanel(RunStore& store, ViewState& view);

signals:
    void figureRequested(const stepwatch::Sketch& sketch);

private:
    void refresh() override;
    void showFits(const FitRequest& request, const RunFits& fits);
    void change(const std::function<void(FitRequest&)>& edit);

    QComboBox* m_metric;
    QComboBox* m_x;
    QComboBox* m_mode;
    NumberField* m_predictAt;
    QPushButton* m_figure;
    QPlainTextEdit* m_words;
    SketchView* m_fits;
    SketchView* m_residuals;
    FitRequest m_request; ///< The view's request, with defaults filled in.
    LatestJob m_job;
};

} // namespace stepwatch::ui
