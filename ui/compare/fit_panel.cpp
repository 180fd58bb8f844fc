#include "ui/compare/fit_panel.h"

#include "stepwatch/model/metric_names.h"
#include "stepwatch/plot/sweep/fit_sketches.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"

namespace stepwatch::ui {

FitPanel::FitPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Fit"), store, view), m_metric(named(new QComboBox, tr("Fit metric"))),
      m_x(named(new QComboBox, tr("Fit against"))), m_mode(named(new QComboBox, tr("Fit through"))),
      m_predictAt(new NumberField(tr("Predict at"), 100, 0)),
      m_figure(button(tr("Save as a Figure…"), this, [this] { emit figureRequested(m_fits->sketch()); })),
      m_words(named(new QPlainTextEdit, tr("Fit result"))), m_fits(new SketchView(tr("Fit chart"), view)),
      m_residuals(new SketchView(tr("Residuals"), view))
{
    m_mode->addItems({tr("through the runs' last points"), tr("along each run")});
    m_predictAt->setPlaceholderText(tr("such as 1e22"));
    m_words->setReadOnly(true);
    m_words->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    QSplitter* const views = splitterOf({m_words, m_fits, m_residuals}, {4000, 5800, 3400});
    QBoxLayout* const whole = column({row({new QLabel(tr("Fit")), m_metric, new QLabel(tr("against")), m_x, m_mode,
                                           new QLabel(tr("and predict at")), m_predictAt, 1, m_figure}),
                                      views});
    whole->setStretchFactor(views, 1);
    setLayout(whole);
    setEntrance(m_metric);

    connect(m_metric, &QComboBox::textActivated, this,
            [this](const QString& name) { change([&](FitRequest& request) { request.metric = name.toStdString(); }); });
    connect(m_x, &QComboBox::textActivated, this,
            [this](const QString& name) { change([&](FitRequest& request) { request.x = name.toStdString(); }); });
    connect(m_mode, &QComboBox::activated, this,
            [this](int index) { change([=](FitRequest& request) { request.alongEach = index == 1; }); });
    connect(m_predictAt, &NumberField::valueTyped, this,
            [this](std::optional<double> x) { change([=](FitRequest& request) { request.predictAt = x; }); });
}

void FitPanel::change(const std::function<void(FitRequest&)>& edit)
{
    edit(m_request);
    m_view.apply(edits::setFit(m_request));
}

void FitPanel::refresh()
{
    const std::vector<Subject> subjects = m_store.list().subjectsOf(m_store.shown());
    m_request = m_view.settings().fit;
    const auto offerWith = [this](QComboBox* box, std::vector<std::string> names, std::string& name,
                                  const std::string& usual) {
        name = name.empty() ? usual : name;
        if (std::ranges::find(names, name) == names.end())
            names.push_back(name);
        offerMetrics(box, names, name);
    };
    const std::vector<std::string> axes = axesForFit(subjects);
    offerWith(m_metric, m_store.metricNames(), m_request.metric, resultMetric(m_store.metricNames()));
    offerWith(m_x, axes, m_request.x, axes.front());
    m_mode->setCurrentIndex(m_request.alongEach ? 1 : 0);
    m_predictAt->setUnit(XAxis::named(m_request.x).unit());
    m_predictAt->setValue(m_request.predictAt);
    m_job.request([subjects, request = m_request] { return Result<RunFits>(fitRuns(subjects, request)); },
                  [this, request = m_request](const Result<RunFits>& fits) {
                      showFits(request, fits ? *fits : RunFits{{}, {}, fits.error().message});
                  });
}

void FitPanel::showFits(const FitRequest& request, const RunFits& fits)
{
    std::vector<std::string> paragraphs;
    if (!fits.refusal.empty())
        paragraphs.push_back("No fit through the ticked runs' last points: " + fits.refusal + ".");
    for (const RunFit& fit : fits.fits) {
        std::vector<std::string> lines = fit.describe(request);
        for (const std::string& warning : fit.warnings)
            lines.push_back("⚠ " + warning);
        paragraphs.push_back(joined(lines, "\n"));
    }
    for (const auto& [run, reason] : fits.leftOut)
        paragraphs.push_back("⚠ " + run->name + " is left out: " + reason);
    if (const std::size_t unticked = m_store.list().subjects(&ListedRun::listed).size() - m_store.shown().size();
        unticked > 0)
        paragraphs.push_back("Not ticked, and so not used: " + counted(unticked, "run") + ".");
    if (const QString text = toQt(joined(paragraphs, "\n\n")); text != m_words->toPlainText())
        m_words->setPlainText(text);
    const RunColours colours = m_store.list().colours();
    m_fits->setSketch(sketchOfFits(fits, request, colours));
    m_residuals->setSketch(sketchOfResiduals(fits, request, colours));
    m_figure->setEnabled(!fits.fits.empty());
}

} // namespace stepwatch::ui
