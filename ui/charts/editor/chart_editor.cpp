#include "ui/charts/editor/chart_editor.h"

#include "stepwatch/workspace/chart_draft.h"
#include "ui/charts/editor/curve_list.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/models/dragged.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QDropEvent>
#include <QFormLayout>
#include <QScopedValueRollback>

namespace stepwatch::ui {
namespace {

using Choices = std::vector<std::pair<QString, std::function<void(Chart&)>>>;

Choices scaleChoices(std::optional<bool> ChartScales::*isLog)
{
    const auto to = [isLog](std::optional<bool> value) { return [=](Chart& chart) { chart.scales.*isLog = value; }; };
    return {{QObject::tr("as all charts"), to(std::nullopt)},
            {QObject::tr("linear"), to(false)},
            {QObject::tr("logarithmic"), to(true)}};
}

bool isLineChart(const Chart& chart)
{
    return chart.kind == Chart::Kind::Line;
}

bool isLayerMap(const Chart& chart)
{
    return chart.kind == Chart::Kind::LayerMap;
}

bool hasValueAxis(const Chart& chart)
{
    return isLineChart(chart) || chart.kind == Chart::Kind::Histogram;
}

} // namespace

ChartEditor::ChartEditor(RunStore& store, ViewState& view)
    : m_store(store), m_view(view), m_page(new QWidget), m_emptyPage(new QWidget), m_form(new QFormLayout),
      m_curves(new CurveList(store)),
      m_reset(button(tr("Reset"), this, [this] { m_view.apply(edits::resetChart(m_view.editedChart())); })),
      m_refresh(500, [this] { refresh(); })
{
    setAccessibleName(tr("Chart editor"));
    setFrameShape(NoFrame);
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAcceptDrops(true);
    m_form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    m_form->setSpacing(panelGap);

    m_form->addRow(m_curves);
    m_controls.push_back({m_curves, isLineChart, [this](const Chart& chart) { m_curves->showCurves(chart.curves); }});
    connect(m_curves, &CurveList::edited, this, [this](const std::vector<MetricChoice>& curves) {
        change(tr("Curves"), [&](Chart& chart) { chart.setCurves(curves); });
    });
    connect(m_curves, &CurveList::editingFinished, &view, &ViewState::endGesture);
    addTyped(
        tr("Title"), tr("by its curves"), {}, [](const Chart& chart) { return chart.title; },
        [](const std::string& text) { return Change([=](Chart& chart) { chart.title = text; }); });
    addComparisons();
    addAxes();
    addLooks();

    m_page->setLayout(column({m_form, row({m_reset, 1})}, 0));
    m_emptyPage->setLayout(
        column({plainLabel(tr("To change a chart, click the pencil on it. A new one can hold any metrics, and "
                              "expressions such as exp(train/loss) or mean({eval/*/acc}).")),
                row({button(tr("New Chart"), this, &ChartEditor::newChartRequested), 1})},
               0));
    auto* const whole = new QWidget;
    whole->setLayout(column({m_emptyPage, m_page, 1}));
    setWidget(whole);

    connect(&view, &ViewState::editedChartChanged, this, &ChartEditor::start);
    connect(&view, &ViewState::chartsChanged, this, &ChartEditor::refresh);
    connect(&store, &RunStore::shownChanged, this, [this] { m_refresh.request(); });
    m_page->hide();
}

void ChartEditor::addComparisons()
{
    addChoice(tr("Baseline"), isLineChart, [this](const Chart& shown) {
        const auto to = [](const std::optional<std::string>& id, bool isRatio) {
            return [=](Chart& chart) {
                chart.scales.baseline = id;
                chart.scales.baselineRatio = isRatio;
            };
        };
        Choices choices{{tr("as all charts"), to(std::nullopt, false)}, {tr("none"), to("", false)}};
        for (const ListedRun& entry : m_store.entries()) {
            if (m_store.choiceFor(entry.run->id).ticked || entry.run->id == shown.scales.baseline) {
                choices.emplace_back(tr("minus %1").arg(toQt(entry.run->name)), to(entry.run->id, false));
                choices.emplace_back(tr("divided by %1").arg(toQt(entry.run->name)), to(entry.run->id, true));
            }
        }
        return choices;
    });
    addTyped(
        tr("Smoothing"), tr("30 steps, or weight 0.9"), isLineChart,
        [](const Chart& chart) { return smoothingText(chart.scales.smoothing); },
        [](const std::string& text) {
            return parseSmoothing(text).map([](const std::optional<Smoothing>& smoothing) {
                return Change([=](Chart& chart) { chart.scales.smoothing = smoothing; });
            });
        });
    addTyped(
        tr("Lines at"), tr("2.05 target, x = 2k"), &Chart::hasAxes,
        [](const Chart& chart) { return referencesText(chart.references); },
        [this](const std::string& text) {
            return parseReferences(text, xUnit()).map([](const std::vector<ReferenceLine>& lines) {
                return Change([=](Chart& chart) { chart.references = lines; });
            });
        });
}

AxisUnit ChartEditor::xUnit() const
{
    return m_view.settings().chart(m_view.editedChart()).scales.xAxis.value_or(m_view.plot().xAxis).unit();
}

void ChartEditor::addAxes()
{
    addChoice(tr("x axis"), &Chart::hasAxes, [this](const Chart& shown) {
        const auto to = [](const std::optional<XAxis>& axis) {
            return [=](Chart& chart) {
                if (std::exchange(chart.scales.xAxis, axis) != axis)
                    std::tie(chart.scales.xRange, chart.scales.xBounds) = std::pair(std::nullopt, Bounds());
            };
        };
        std::vector<XAxis> axes = availableAxes(m_store.shownRuns());
        if (shown.scales.xAxis && std::ranges::find(axes, *shown.scales.xAxis) == axes.end())
            axes.push_back(*shown.scales.xAxis);
        Choices choices{{tr("as all charts"), to(std::nullopt)}};
        for (const XAxis& axis : axes)
            choices.emplace_back(toQt(m_store.marked(axis.title())), to(axis));
        return choices;
    });
    addBounds(tr("x range"), &ChartScales::xBounds, &ChartScales::xRange, &Chart::hasAxes);
    addChoice(tr("x scale"), &Chart::hasAxes, [](const Chart&) { return scaleChoices(&ChartScales::logX); });
    addBounds(tr("y range"), &ChartScales::yBounds, &ChartScales::yRange, hasValueAxis);
    addChoice(tr("y scale"), isLineChart, [](const Chart&) { return scaleChoices(&ChartScales::logY); });
}

void ChartEditor::addLooks()
{
    addChoice(tr("Colour"), isLayerMap, [](const Chart&) {
        const auto to = [](Chart::Colouring colouring) { return [=](Chart& chart) { chart.colouring = colouring; }; };
        return Choices{{tr("automatic"), to(Chart::Colouring::Automatic)},
                       {tr("the value"), to(Chart::Colouring::Value)},
                       {tr("departure from usual"), to(Chart::Colouring::Departure)}};
    });
    addChoice(tr("Width"), {}, [](const Chart&) {
        const auto to = [](int columns) { return [=](Chart& chart) { chart.size.columns = columns; }; };
        return Choices{{tr("automatic"), to(0)},
                       {tr("one column"), to(1)},
                       {tr("two columns"), to(2)},
                       {tr("all columns"), to(99)}};
    });
    addChoice(tr("Height"), {}, [](const Chart&) {
        const auto to = [](int rows) { return [=](Chart& chart) { chart.size.rows = rows; }; };
        return Choices{{tr("one row"), to(1)}, {tr("two rows"), to(2)}, {tr("three rows"), to(3)}};
    });
}

void ChartEditor::addTyped(const QString& name, const QString& placeholder, Applies onlyFor,
                           std::function<std::string(const Chart&)> textOf,
                           std::function<Result<Change>(const std::string&)> parse)
{
    auto* const field = new AssistedField(viewFilterField(tr("%1 of the chart").arg(name), placeholder));
    field->edit()->setClearButtonEnabled(false);
    connect(field, &AssistedField::edited, this, [=, this, parse = std::move(parse)] {
        const Result<Change> parsed = parse(field->text());
        field->setRemark(parsed ? "" : parsed.error().message);
        if (parsed)
            change(name, *parsed);
    });
    connect(field->edit(), &QLineEdit::editingFinished, &m_view, &ViewState::endGesture);
    m_form->addRow(name, field);
    // Keep the text as it was typed, until the chart's value changes.
    const auto show = [this, field, textOf = std::move(textOf),
                       last = std::optional<std::pair<std::string, std::string>>()](const Chart& chart) mutable {
        const std::pair now(chart.id, textOf(chart));
        if (std::exchange(last, now) != now && !(m_isChanging && field->edit()->hasFocus())) {
            field->setText(now.second);
            field->setRemark({});
        }
    };
    m_controls.push_back({field, std::move(onlyFor), show});
}

void ChartEditor::addBounds(const QString& name, Bounds ChartScales::*bounds,
                            std::optional<Interval> ChartScales::*zoom, Applies onlyFor)
{
    addTyped(
        name, tr("from to, as in 2 to 3.5"), std::move(onlyFor),
        [bounds](const Chart& chart) { return boundsText(chart.scales.*bounds); },
        [=, this](const std::string& text) {
            return parseBounds(text, bounds == &ChartScales::xBounds ? xUnit() : AxisUnit::Value)
                .map([=](const Bounds& typed) {
                    return Change([=](Chart& chart) {
                        chart.scales.*bounds = typed;
                        (chart.scales.*zoom).reset();
                    });
                });
        });
}

void ChartEditor::addChoice(const QString& name, Applies onlyFor, std::function<Choices(const Chart&)> choices)
{
    auto* const box = named(new QComboBox, tr("%1 of the chart").arg(name));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(8);
    const auto offered = std::make_shared<Choices>();
    connect(box, &QComboBox::activated, this, [=, this](int index) {
        change(name, Change(offered->at(index).second));
        m_view.endGesture();
    });
    m_form->addRow(name, box);
    const auto show = [box, offered, choices = std::move(choices)](const Chart& chart) {
        if (box->view()->isVisible())
            return;
        *offered = choices(chart);
        box->clear();
        for (const auto& [text, choose] : *offered) {
            box->addItem(text);
            Chart chosen = chart;
            choose(chosen);
            if (chosen == chart)
                box->setCurrentIndex(box->count() - 1);
        }
        box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 24);
    };
    m_controls.push_back({box, std::move(onlyFor), show});
}

void ChartEditor::change(const QString& what, const Change& change)
{
    const QScopedValueRollback guard(m_isChanging, true);
    if (m_view.settings().hasChart(m_view.editedChart()))
        m_view.apply(edits::changeChart(m_view.editedChart(), what.toStdString(), change));
}

void ChartEditor::start()
{
    m_curves->clear();
    refresh();
    m_curves->focusEmptyField();
}

void ChartEditor::refresh()
{
    if (!isVisible())
        return;
    const bool hasChart = m_view.settings().hasChart(m_view.editedChart());
    m_page->setVisible(hasChart);
    m_emptyPage->setVisible(!hasChart);
    if (!hasChart)
        return;
    const Chart chart = m_view.settings().chart(m_view.editedChart());
    for (Control& control : m_controls) {
        const bool applies = !control.onlyFor || control.onlyFor(chart);
        m_form->setRowVisible(control.widget, applies);
        if (applies)
            control.show(chart);
    }
    m_reset->setText(chart.isCustom() ? tr("Delete Chart") : tr("Reset Chart"));
    m_reset->setEnabled(m_view.settings().editedCharts.contains(chart.id));
}

void ChartEditor::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void ChartEditor::dragEnterEvent(QDragEnterEvent* event)
{
    dragMoveEvent(event);
}

void ChartEditor::dragMoveEvent(QDragMoveEvent* event)
{
    event->setAccepted(m_curves->isVisible() && draggedMetric(event->mimeData()));
}

void ChartEditor::dropEvent(QDropEvent* event)
{
    if (const std::optional<MetricChoice> metric = draggedMetric(event->mimeData()))
        m_view.apply(edits::addCurve(m_view.editedChart(), *metric));
}

} // namespace stepwatch::ui
