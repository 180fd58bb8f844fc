#include "stepwatch/engine/answers/list_answer.h"
#include "stepwatch/export/exporter.h"
#include "stepwatch/plot/plot.h"
#include "stepwatch/plot/system_charts.h"
#include "stepwatch/workspace/grid_sections.h"
#include "tests/support/files.h"
#include "tests/support/made_samples.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

class SystemSectionTest : public QObject {
    Q_OBJECT

private slots:
    void eachQuantityHasOneChartAfterThoseOfTraining();
    void aHangHasItsWidthInTime_data();
    void aHangHasItsWidthInTime();
    void memoryIsShownInItsUnitWithItsLimit();
    void theListKeepsSamplesApart();
    void samplesAreExportedOnlyByNameAndOpenAgain();
    void alertsAndExpressionsCombineNodes();
};

namespace {

/// A run that trained for `steps` seconds. Its two nodes were sampled for an hour.
LoadedRequest hungRunIn(const ScratchFolder& folder, int gpusOnEachNode, int steps = 60, Request request = {})
{
    folder.write("a/.stepwatch/launch-1.jsonl",
                 timedJournal(steps) + "{\"event\": \"description\", \"name\": \"a\"}\n");
    for (const int node : {0, 1})
        folder.write(fmt::format("a/.stepwatch/system/node-{}-a.csv", node),
                     sampleFile(node, gpusOnEachNode, node, 721));
    request.paths = {folder.path("a")};
    return LoadedRequest::of(std::move(request));
}

PlottedChart plottedSamples(const std::string& id, const RunPtr& run)
{
    return plotChart(Chart::unedited(id), std::vector{ShownRun{run}}, {}, {400, 200});
}

} // namespace

void SystemSectionTest::eachQuantityHasOneChartAfterThoseOfTraining()
{
    const ScratchFolder folder;
    const std::vector<std::string> names = metricNames(hungRunIn(folder, 32).runs);
    const std::vector<MetricSection> sections = gridSectionsOf(names, {}, {});
    QCOMPARE(sections.size(), 2U);
    QCOMPARE(joined(sections[0].charts, " "), "metric:loss");
    QCOMPARE(joined(sections[1].charts, " "),
             "layers:system/gpu/{N}/utilization_percent layers:system/gpu/{N}/memory_bytes "
             "layers:system/gpu/{N}/power_watts glob:system/node/*/cpu_percent");
    QCOMPARE(chartShowing("system/gpu/7/memory_limit_bytes", names, {}), "layers:system/gpu/{N}/memory_bytes");
    QCOMPARE(joined(systemChartsOf(names, "gpu/7/power", {}), " "), "metric:system/gpu/7/power_watts");
    const std::vector<std::string> samples{"system/gpu/0/ecc_errors", "system/node/0/disk_read_bytes_per_second"};
    QCOMPARE(resultMetric(samples), "");
    QVERIFY(overviewMetrics(samples).empty());
}

void SystemSectionTest::aHangHasItsWidthInTime_data()
{
    QTest::addColumn<int>("steps");
    QTest::newRow("after a minute") << 60;
    QTest::newRow("before the first step") << 0;
}

void SystemSectionTest::aHangHasItsWidthInTime()
{
    QFETCH(int, steps);
    const ScratchFolder folder;
    const RunPtr run = hungRunIn(folder, 8, steps).runs.at(0);
    const PlottedChart lines = plottedSamples("glob:system/node/*/cpu_percent", run);
    QCOMPARE(lines.plot.curves.size(), 2U);
    QVERIFY(lines.plot.x.range().high > 3600 && lines.plot.curves[0].trace.strokes.size() > 300);
    QCOMPARE(readingsAt(lines.content, 3000).at(0).runStep(), std::max(steps - 1, 0));
    const PlottedChart map = plottedSamples("layers:system/gpu/{N}/power_watts", run);
    const LayerMap::Cell cell = map.plot.map->cellAt(0.9, 0.99).value();
    QCOMPARE(cell.metric->name, "system/gpu/15/power_watts");
    QVERIFY(std::abs(cell.point.time - firstSampleTime - 0.9 * 3600) < 60);
}

void SystemSectionTest::memoryIsShownInItsUnitWithItsLimit()
{
    const ScratchFolder folder;
    const PlottedChart chart = plottedSamples("glob:system/gpu/*/memory_bytes", hungRunIn(folder, 1).runs.at(0));
    QCOMPARE(chart.content.title, "GPU memory");
    QCOMPARE(chart.content.legend.at(1).label, "GPU 1");
    QCOMPARE(chart.plot.yTicks.back().label, "80 GiB");
    QCOMPARE(chart.plot.references.size(), 1U);
    QCOMPARE(valueText(chart.plot.sample, chart.plot.references[0].value), "80 GiB");
}

void SystemSectionTest::theListKeepsSamplesApart()
{
    const ScratchFolder folder;
    const ListAnswer answer{hungRunIn(folder, 1).runs};
    const Json run = answer.json()["runs"][0];
    QCOMPARE(run["metrics"].size(), 1U);
    QCOMPARE(run["system"]["system/gpu/1/power_watts"]["points"].get<int>(), 721);
    QCOMPARE(run["gpu_hours"].get<double>(), 2.0);
    QCOMPARE(run["gpu_energy_kwh"].get<double>(), 0.72);
    QCOMPARE(joined(std::span(answer.table()[0].rows[1]).subspan(2, 3), " "), "59 1 60");
}

void SystemSectionTest::samplesAreExportedOnlyByNameAndOpenAgain()
{
    const ScratchFolder folder;
    folder.write("a/.stepwatch/system/node-0-b.csv", sampleFile(0, 1, 9000, 4));
    const LoadedRequest input = hungRunIn(folder, 1);
    QCOMPARE(Selection(input.runs, {}).metricCount(), 1U);
    QCOMPARE(Selection(input.runs, {.metrics = {"*"}}).metricCount(), 1U);
    QCOMPARE(Selection(input.runs, {.metrics = {"system/gpu/0/power_watts"}, .from = 10, .to = 20}).pointCount(), 3U);
    for (const std::string name : {"out.json", "out.csv", "out.jsonl"}) {
        const Selection selection(input.runs, {.metrics = {"loss", "system/gpu/0/*"}});
        QVERIFY(exportToPath(selection, layoutForFile(name), folder.path(name), false));
        const RunPtr run = LoadedRequest::of({.paths = {folder.path(name)}}).runs.at(0);
        const MetricPtr power = run->find("system/gpu/0/power_watts");
        QVERIFY2(power && power->isSystem() && power->points.size() == 725, name.c_str());
        QCOMPARE(splitAtGaps(power->points, power->gaps).size(), 2U);
        QCOMPARE(power->points.time(10), firstSampleTime + 50.0);
        QCOMPARE(run->find("loss")->points.time(10), firstSampleTime + 10.0);
        QCOMPARE(run->lastStep, 59);
    }
}

void SystemSectionTest::alertsAndExpressionsCombineNodes()
{
    const ScratchFolder folder;
    Request request{.findsIncidents = true};
    QVERIFY(request.addDerived("watts = sum({system/gpu/*/power_watts})"));
    QVERIFY(request.addAlert("hungry = {system/gpu/1/power_watts} > 300"));
    const RunPtr run = hungRunIn(folder, 1, 60, request).runs.at(0);
    QCOMPARE(run->find("watts")->outline.last, 720.0);
    const auto alert = std::ranges::find(*run->incidents, Incident::Kind::Alert, &Incident::kind);
    QVERIFY(alert != run->incidents->end());
    QCOMPARE(alert->step, 1);
    QCOMPARE(alert->lastStep, 59);
}

STEPWATCH_TEST(SystemSectionTest)
#include "system_section_test.moc"
