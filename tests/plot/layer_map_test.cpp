#include "stepwatch/model/families.h"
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
};

STEPWATCH_TEST(LayerMapTest)
#include "layer_map_test.moc"
