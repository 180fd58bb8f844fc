#include "stepwatch/model/families.h"
#include "stepwatch/plot/annotations.h"
#include "stepwatch/plot/drawing.h"
#include "stepwatch/plot/metric_sections.h"
#include "stepwatch/plot/pointing.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::vector<std::string> numbered(const std::string& prefix, const std::vector<int>& numbers,
                                  const std::string& suffix = {})
{
    std::vector<std::string> names;
    std::ranges::transform(numbers, std::back_inserter(names),
                           [&](int number) { return prefix + std::to_string(number) + suffix; });
    return names;
}

/// Layer n is about n + 1, but for one step of layer 5.
MadeRun layersWith(double outlier, int layers = 16)
{
    MadeRun run("a");
    for (int layer = 0; layer < layers; ++layer)
        run.add("grad_norm/layer_" + std::to_string(layer), 1, 20'000, [=](Step step) {
            return layer == 5 && step == 12'345 ? outlier : (layer + 1) * (1 + 0.01 * static_cast<double>(step % 3));
        });
    return run;
}

PlottedChart mapOf(const RunPtr& run, int rows = 160)
{
    return plotChart(Chart::unedited("layers:grad_norm/layer_{N}"), std::vector<ShownRun>{{run}}, {}, {400, rows});
}

/// Runs a, b and c. Only b has a note, a command and a policy change, at steps 20, 40 and 60.
PlottedChart mapOfThree(int layers)
{
    const std::string prefix = "grad_norm/layer_";
    std::vector<ShownRun> runs;
    for (const std::string name : {"a", "b", "c"}) {
        MadeRun made(name);
        for (int layer = 0; layer < layers; ++layer)
            made.add(prefix + std::to_string(layer), 1, 100, constant(1));
        Run run = *made.snapshot();
        RunDetails details = *run.details;
        if (name == "b")
            details.markers = {{Marker::Kind::Note, 20, "note"},
                               {Marker::Kind::Command, 40, "stop"},
                               {Marker::Kind::Policy, 60, "all"}};
        run.details = std::make_shared<const RunDetails>(details);
        runs.push_back({std::make_shared<const Run>(run)});
    }
    return plotChart(Chart::unedited("layers:" + prefix + "{N}"), runs, {}, {400, 120});
}

FontMeasure monospace()
{
    return {10, [](const std::string& text) { return 5.0 * static_cast<double>(text.size()); }};
}

} // namespace

class LayerMapTest : public QObject {
    Q_OBJECT

private slots:

    void findsFamilies()
    {
        const auto patternsAmong = [](const std::vector<std::string>& names) {
            QStringList patterns;
            for (const Family& family : familiesAmong(names))
                patterns << QString::fromStdString(family.pattern());
            return patterns.join(' ');
        };
        QCOMPARE(patternsAmong(numbered("gap/grads/blocks.", {0, 1, 2, 3}, ".w1/max")), "gap/grads/blocks.{N}.w1/max");
        QCOMPARE(patternsAmong(numbered("pass@", {1, 2, 4, 8, 16, 32, 64})), "");
        QCOMPARE(patternsAmong(numbered("top", {1, 2, 3})), "");

        std::vector<std::string> resNet = numbered("layer", {1, 2, 3, 4}, ".0.conv");
        for (const std::string& name : numbered("layer3.", {1, 2, 3, 4, 5, 6}, ".conv"))
            resNet.push_back(name);
        QCOMPARE(patternsAmong(resNet), "layer{N}.0.conv layer3.{N}.conv");
    }

    void aFamilyIsOneCardUntilItIsUnfoldedOrFiltered()
    {
        const std::vector<std::string> names = numbered("norm/layer_", {0, 1, 2, 3});
        QCOMPARE(sectionsOf(names, {}).at(0).charts, std::vector<std::string>{"layers:norm/layer_{N}"});
        QCOMPARE(sectionsOf(names, {}, {"norm/layer_{N}"}).at(0).charts.size(), 5U);
        QCOMPARE(sectionsOf(names, "_2").at(0).charts, std::vector<std::string>{"metric:norm/layer_2"});
    }

    void oneStepIsNeverLost_data()
    {
        QTest::addColumn<double>("outlier");
        QTest::addColumn<int>("rows");
        QTest::newRow("a spike") << 600.0 << 160;
        QTest::newRow("a dip") << 0.06 << 160;
        QTest::newRow("a NaN") << notANumber << 160;
        QTest::newRow("fewer rows than layers") << 600.0 << 6;
    }

    void oneStepIsNeverLost()
    {
        QFETCH(double, outlier);
        QFETCH(int, rows);
        const PlottedChart chart = mapOf(layersWith(outlier).snapshot(), rows);
        const LayerMap& map = *chart.plot.map;
        std::vector<std::size_t> standingOut;
        for (std::size_t i = 0; i < map.shades().size(); ++i) {
            if (map.shades()[i] != LayerMap::noPoint && std::abs(map.shades()[i] - 128) > 60)
                standingOut.push_back(i);
        }
        QCOMPARE(standingOut.size(), 1U);
        const auto [stripe, column] = std::div(static_cast<int>(standingOut.front()), map.cellsAcross());
        const LayerMap::Cell cell =
            map.cellAt((column + 0.5) / map.cellsAcross(), (stripe + 0.5) / map.stripes()).value_or(LayerMap::Cell());
        QCOMPARE(cell.point.step, 12'345);
        QCOMPARE(cell.point.value, outlier);
        QCOMPARE(cell.metric->name, "grad_norm/layer_5");
    }

    void aRolledBackSpikeShowsAndTakesANote()
    {
        const PlottedChart chart =
            mapOf(layersWith(600).add("grad_norm/layer_5", 12'000, 20'000, constant(6)).snapshot());
        const Pointer pointer{chart.plot.x.shareOf(12'345), 1 - 5.5 / 16};
        const LayerMap::Cell cell = cellAt(chart, pointer).value_or(LayerMap::Cell());
        QVERIFY(cell.abandoned && cell.point.value == 600);
        QVERIFY((spotAt(chart, pointer) == RunSpot{"a", 12'345}));
    }

    void marksStayOnTheBandOfTheirRun()
    {
        const PlottedChart chart = mapOfThree(6);
        std::vector<Shape> shapes = drawingOf(chart.plot, chart.content.marks, {}).shapes;
        std::ranges::copy(annotationsOf(chart.plot, chart.content.marks, {400, 120}, monospace()),
                          std::back_inserter(shapes));
        QCOMPARE(shapes.size(), 7U);
        for (const Shape& shape : shapes) {
            for (const Vertex& vertex : shape.vertices)
                QVERIFY(vertex.y > 39.9 && vertex.y < 80.1);
        }
        const double across = chart.plot.x.shareOf(20);
        QCOMPARE(marksAt(chart, {across, 0.5, 0.01}).size(), 1U);
        QCOMPARE(spotAt(chart, {across, 0.9, 0.01}).value_or(RunSpot()).runId, "a");
    }

    void eachBandLabelsTwoLayersAtLeast()
    {
        for (int layers = 4; layers <= 32; ++layers) {
            const PlottedChart chart = mapOfThree(layers);
            QCOMPARE(chart.plot.map->bands().size(), 3U);
            QCOMPARE_GE(chart.plot.yTicks.size(), 6U);
            QCOMPARE_LE(chart.plot.yTicks.size(), 9U);
        }
    }

    void theLegendHasTheRunsAndAColourBarTheScale()
    {
        const PlottedChart chart = mapOfThree(6);
        QCOMPARE(joined(transformed(chart.content.legend, &LegendKey::label), " "), "a b c");
        std::vector<std::string> labels;
        for (const Shape& shape : scaleOf(*chart.plot.map, {400, 120}, monospace())) {
            for (const Vertex& vertex : shape.vertices)
                QVERIFY(vertex.x > 400 && vertex.x <= 400 + roomForScale(*chart.plot.map, monospace()));
            if (shape.kind == Shape::Kind::Label)
                labels.push_back(shape.text);
        }
        QCOMPARE(joined(labels, " "), "÷2 usual ×2");
    }

    void theAxisSaysWhatItCounts_data()
    {
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("title");
        QTest::newRow("layers") << "grad_norm/layer_{N}"
                                << "layer";
        QTest::newRow("a plural") << "grads/blocks.{N}.w1"
                                  << "block";
        QTest::newRow("GPT-2") << "transformer.h.{N}.mlp"
                               << "layer";
        QTest::newRow("classes") << "iou/class {N}"
                                 << "class";
        QTest::newRow("GPUs") << "system/gpu/{N}/power_watts"
                              << "GPU";
        QTest::newRow("nodes") << "system/node/{N}/cpu_percent"
                               << "node";
        QTest::newRow("no word") << "{N}/loss"
                                 << "number";
    }

    void theAxisSaysWhatItCounts()
    {
        QFETCH(QString, pattern);
        QFETCH(QString, title);
        const PlottedChart chart = plotChart(Chart::unedited("layers:" + pattern.toStdString()), {}, {}, {400, 120});
        QCOMPARE(Caption::of(chart).yTitle, title.toStdString());
    }
};

STEPWATCH_TEST(LayerMapTest)
#include "layer_map_test.moc"
