#include "stepwatch/export/exporter.h"
#include "stepwatch/plot/pointing.h"
#include "stepwatch/query/derived.h"
#include "stepwatch/runs/library.h"
#include "stepwatch/workspace/stitching.h"
#include "tests/support/files.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

const std::string withoutDebug = R"({"metrics_to_capture": ["tokens"]})";

std::string journalHeader(const std::string& policy = "{}", const std::string& resumeStep = "null")
{
    return fmt::format(R"({{"format": "stepwatch.journal", "version": 1, "resume_step": {}, "policy": {}}})",
                       resumeStep, policy) +
           "\n";
}

std::string policyLine(Step step, const std::string& policy = "{}")
{
    return fmt::format(R"({{"event": "policy", "step": {}, "policy": {}}})", step, policy) + "\n";
}

/// Each step has `tokens`. With a `value` it also has `debug`, four layers, and at every tenth step a histogram.
std::string stepLines(Step first, Step last, std::optional<double> value, Step stride = 1)
{
    std::string text;
    for (Step step = first; step <= last; step += stride) {
        text += fmt::format(R"({{"step": {}, "time": {}, "metrics": {{"tokens": {})", step, 1'700'000'000 + 2 * step,
                            64 * step);
        for (const char* name : {"debug", "layer_0", "layer_1", "layer_2", "layer_3"})
            text += value ? fmt::format(R"(, "{}": {})", name, *value) : "";
        text += "}}\n";
        if (value && step % 10 == 0)
            text +=
                fmt::format(
                    R"({{"event": "media", "step": {}, "name": "h", "kind": "histogram", "edges": [0, 1], "counts": [5]}})",
                    step) +
                "\n";
    }
    return text;
}

/// `debug` is 9 up to step 100 and 1 from step 325 on.
std::string filteredJournal()
{
    return journalHeader() + stepLines(1, 100, 9) + policyLine(101, withoutDebug) + stepLines(101, 324, {}) +
           policyLine(325) + stepLines(325, 500, 1);
}

RunPtr runOfJournals(const std::vector<std::string>& journals, const std::map<std::string, std::string>& others = {})
{
    static const ScratchFolder folder;
    static int runs = 0;
    const std::string name = std::to_string(++runs);
    for (std::size_t i = 0; i < journals.size(); ++i)
        folder.write(fmt::format("{}/.stepwatch/launch-{}.jsonl", name, i + 1), journals[i]);
    for (const auto& [file, bytes] : others)
        folder.write(name + "/" + file, bytes);
    return loadRuns(std::vector{folder.path(name)}).runs.at(0);
}

/// As in `1-100 325-500`.
QString partsText(const Series& points, const Gaps& gaps)
{
    QStringList parts;
    for (const Series& part : splitAtGaps(points, gaps))
        parts << QString("%1-%2").arg(part.front().step).arg(part.back().step);
    return parts.join(' ');
}

QString partsText(const MetricPtr& metric)
{
    return partsText(metric->points, metric->gaps);
}

std::ptrdiff_t lineCount(const PlottedCurve& curve)
{
    return std::ranges::count(curve.trace.strokes, false, &Trace::Stroke::joined);
}

/// Steps 41 to 80 spike, and are rolled back. The retry starts 1,000 s later, reaches step 60, and skips some data.
RunPtr rolledBackRun()
{
    MetricTable table;
    const auto train = [&](Step first, Step last, double value, double delay, double skipped) {
        for (Step step = first; step <= last; ++step) {
            const double time = 1.8e9 + delay + static_cast<double>(step);
            for (const char* name : {"loss", "layer_0", "layer_1", "layer_2", "layer_3"})
                table.add(name, {step, step == 70 ? 99 : value, time});
            table.add("tokens", {step, 10 * static_cast<double>(step) + skipped, time});
        }
    };
    train(1, 80, 3, 0, 0);
    train(41, 60, 2, 1000, 50);
    Run run = *MadeRun("a").snapshot();
    run.metrics = table.snapshot();
    run.completeOutline();
    run.incidents = std::make_shared<const std::vector<Incident>>(
        std::vector<Incident>{{Incident::Kind::Spike, "loss", 70, 70, "", true}});
    return std::make_shared<const Run>(run);
}

} // namespace

class GapsTest : public QObject {
    Q_OBJECT

private slots:

    void aPolicyLeavesAGap_data()
    {
        QTest::addColumn<std::vector<std::string>>("journals");
        QTest::addColumn<QString>("parts");
        const auto row = [](const char* name, const std::vector<std::string>& journals, const QString& parts) {
            QTest::newRow(name) << journals << parts;
        };
        const std::string start = journalHeader() + stepLines(1, 100, 9);
        const std::string end = policyLine(325) + stepLines(325, 500, 1);
        const std::string off = R"({"enabled": false})";
        row("a filter", {filteredJournal()}, "1-100 325-500");
        row("recording off", {start + policyLine(101, off) + end}, "1-100 325-500");
        row("history off", {start + policyLine(101, R"({"history_interval": null})") + end}, "1-100 325-500");
        row("a thinner history is none", {start + policyLine(101, R"({"history_interval": 1000})") + end}, "1-500");
        row("a filter that keeps it is none", {start + policyLine(101, R"({"metrics_to_capture": ["d*"]})") + end},
            "1-500");
        row("the step under way was recorded", {start + policyLine(100, off) + end}, "1-100 325-500");
        row("a launch's own policy",
            {start, journalHeader(withoutDebug, "100") + stepLines(101, 324, {}),
             journalHeader("{}", "324") + stepLines(325, 500, 1)},
            "1-100 325-500");
        row("a launch that recorded nothing", {start, journalHeader(off), journalHeader() + stepLines(325, 500, 1)},
            "1-100 325-500");
        row("a resume into the gap", {filteredJournal(), journalHeader("{}", "200") + stepLines(201, 600, 1)},
            "1-100 201-600");
        row("an undeclared one", {filteredJournal() + stepLines(201, 600, 1)}, "1-100 201-600");
        row("a gap that was rolled back", {filteredJournal(), journalHeader("{}", "50") + stepLines(400, 800, 1, 400)},
            "1-800");
        row("an edit that outlasts a launch",
            {journalHeader(withoutDebug) + policyLine(10) + stepLines(10, 100, 9, 10),
             journalHeader(withoutDebug, "100") + policyLine(110) + stepLines(110, 200, 1, 10)},
            "10-200");
    }

    void aPolicyLeavesAGap()
    {
        QFETCH(std::vector<std::string>, journals);
        QTEST(partsText(runOfJournals(journals)->find("debug")), "parts");
    }

    void stepFilesHaveGapsButAnotherLoggerHasNone()
    {
        const RunPtr run =
            runOfJournals({journalHeader(R"({"history_interval": null})") + policyLine(250, R"({"enabled": false})") +
                           policyLine(450, R"({"history_interval": null})")},
                          {{"metrics_step100.json", R"({"loss": 4})"},
                           {"metrics_step200.json", R"({"loss": 3})"},
                           {"metrics_step500.json", R"({"loss": 2})"},
                           {"metrics_step600.json", R"({"loss": 1})"},
                           {"log.jsonl", "{\"step\": 100, \"acc\": 1}\n{\"step\": 600, \"acc\": 2}\n"}});
        QCOMPARE(partsText(run->find("loss")), "100-200 500-600");
        QCOMPARE(partsText(run->find("acc")), "100-600");
    }

    void aLesserSourceFillsAGap()
    {
        const std::string start = journalHeader() + stepLines(1, 100, 9);
        const std::string rest = policyLine(101, R"({"history_interval": null, "save_interval": 20})") +
                                 policyLine(201) + stepLines(201, 300, 1);
        const std::map<std::string, std::string> files{{"metrics_step150.json", R"({"debug": 50, "tokens": 9600})"},
                                                       {"metrics_step160.json", R"({"debug": 99, "tokens": 10240})"}};
        const RunPtr run = runOfJournals({start + rest}, files);
        const MetricPtr debug = run->find("debug");
        QCOMPARE(partsText(debug), "1-300");
        QVERIFY(debug->outline.max == 99 && debug->outline.count == 202);
        QCOMPARE(partsText(run->find("layer_0")), "1-100 201-300");
        QCOMPARE(RunAxis::of(*run, XAxis::named("elapsed")).value().x(160), 318.0);

        // After a resume, a file that the policy did not ask for is left from the earlier attempt.
        const RunPtr resumed =
            runOfJournals({start + stepLines(101, 170, 9), journalHeader("{}", "100") + rest}, files);
        QCOMPARE(resumed->find("debug")->outline.count, 201U);

        const RunPtr logged = runOfJournals({filteredJournal()}, {{"log.jsonl", "{\"step\": 100, \"debug\": 9}\n"
                                                                                "{\"step\": 200, \"debug\": 99}\n"
                                                                                "{\"step\": 500, \"debug\": 1}\n"}});
        QCOMPARE(logged->find("debug")->outline.max, 99.0);
    }

    void aGapOfTheAxisBreaksEveryCurve()
    {
        std::string journal = journalHeader();
        for (Step step = 1; step <= 30; ++step) {
            journal += step == 11 ? policyLine(step, R"({"metrics_to_capture": ["loss"]})") : "";
            journal += step == 21 ? policyLine(step) : "";
            const std::string tokens = step > 10 && step <= 20 ? "" : fmt::format(R"(, "tokens": {})", step * step);
            journal += fmt::format(R"({{"step": {}, "metrics": {{"loss": 1{}}}}})", step, tokens) + "\n";
        }
        const std::vector<ShownRun> runs{{runOfJournals({journal})}};
        const PlottedChart chart = plotChart(Chart::of({"loss"}), runs, {.xAxis = XAxis::named("tokens")}, {400, 100});
        QCOMPARE(lineCount(chart.plot.curves.at(0)), 2);
        QCOMPARE(chart.content.notes, std::vector<std::string>{"10 points with no tokens"});
        QVERIFY(readingsAt(chart.content, 250).empty());
    }

    void anExportSaysWhatBecomesOfGaps()
    {
        const std::vector open{runOfJournals(
            {journalHeader() + stepLines(1, 100, 9) + policyLine(101, withoutDebug) + stepLines(101, 200, {})})};
        QVERIFY(contains(exportPreview({open, {.metrics = {"debug"}}}, *findLayout("series"), 1000),
                         R"("gaps": [{"from": 101, "to": 200}])"));
        const std::vector closed{runOfJournals({filteredJournal()})};
        QVERIFY(contains(describeLostGaps({closed, {}}, *findLayout("csv")), "'debug' has steps that were not"));
        QVERIFY(describeLostGaps({closed, {}}, *findLayout("series")).empty());
        QVERIFY(describeLostGaps({closed, {.to = 200}}, *findLayout("csv")).empty());
    }

    void nothingIsDrawnSmoothedOrReadInAGap_data()
    {
        QTest::addColumn<int>("columns");
        for (const char* axis : {"step", "tokens", "elapsed", "time"}) {
            QTest::addRow("%s dense", axis) << 100;
            QTest::addRow("%s sparse", axis) << 4000;
        }
    }

    void nothingIsDrawnSmoothedOrReadInAGap()
    {
        QFETCH(int, columns);
        const XAxis axis = XAxis::named(QString(QTest::currentDataTag()).section(' ', 0, 0).toStdString());
        const RunPtr run = runOfJournals({filteredJournal()});
        const std::vector<ShownRun> runs{{run}};
        const RunAxis placed = RunAxis::of(*run, axis).value();
        for (const Smoothing smoothing : {Smoothing::mean(1), Smoothing::mean(400), Smoothing::exponential(0.99)}) {
            const PlottedChart chart =
                plotChart(Chart::of({"debug"}), runs, {.xAxis = axis, .smoothing = smoothing}, {columns, 100});
            QCOMPARE(lineCount(chart.plot.curves.at(0)), 2);
            for (const Trace::Stroke& stroke : chart.plot.curves.at(0).trace.strokes)
                QVERIFY(std::abs(stroke.line - stroke.high) < 1e-6 && stroke.low == stroke.high);
            QVERIFY(readingsAt(chart.content, placed.x(101)).empty() &&
                    readingsAt(chart.content, placed.x(324)).empty());
            QCOMPARE(readingsAt(chart.content, placed.x(100)).at(0).point.step, 100);
        }
        const PlotSettings inside{.xAxis = axis, .xRange = Interval{placed.x(150), placed.x(250)}};
        QCOMPARE(plotChart(Chart::of({"debug"}), runs, inside, {columns, 100}).plot.strokesIn({0, 1}, {-1e9, 1e9}), 0U);

        const PlottedChart map = plotChart(Chart::unedited("layers:layer_{N}"), runs, {.xAxis = axis}, {columns, 100});
        for (const Step step : {50, 120, 300, 400}) {
            const double across = map.plot.x.shareOf(placed.x(step));
            const bool isRecorded = step == 50 || step == 400;
            QCOMPARE(map.plot.map->shades().at(static_cast<std::size_t>(across * map.plot.map->cellsAcross())) !=
                         LayerMap::noPoint,
                     isRecorded);
            QCOMPARE(cellAt(map, {across, 0.5}).has_value(), isRecorded);
        }

        const Plot histograms = plotChart(Chart::unedited("histogram:h"), runs, {.xAxis = axis}, {columns, 100}).plot;
        const HistogramMap& density = *histograms.histograms;
        const auto opacityAt = [&](Step step) {
            const auto column = static_cast<int>(histograms.x.shareOf(placed.x(step)) * density.cellsAcross());
            return density.opacities().at(density.cellsDown() / 2 * density.cellsAcross() + column);
        };
        QVERIFY(opacityAt(50) > 0 && opacityAt(150) == 0 && opacityAt(280) == 0 && opacityAt(400) > 0);
        QCOMPARE(lineCount(histograms.curves.at(0)), 2);
    }

    void anAbandonedBranchKeepsItsGap()
    {
        const std::vector<ShownRun> runs{
            {runOfJournals({filteredJournal(), journalHeader("{}", "50") + stepLines(51, 500, 1)})}};
        const Plot plot = plotChart(Chart::of({"debug"}), runs, {}, {400, 100}).plot;
        QVERIFY(plot.curves.at(0).abandoned);
        QCOMPARE(lineCount(plot.curves.at(0)), 2);
        QCOMPARE(lineCount(plot.curves.at(1)), 1);
    }

    void aGroupGoesByTheMembersThatWereRecorded()
    {
        const std::vector<ShownRun> runs{{runOfJournals({filteredJournal()}), 1, "g", true},
                                         {runOfJournals({journalHeader() + stepLines(1, 500, 3)}), 1, "g", true}};
        const PlottedChart chart = plotChart(Chart::of({"debug"}), runs, {.smoothing = Smoothing::mean(1)}, {400, 100});
        const Reading reading = readingsAt(chart.content, 200).at(0);
        QVERIFY(reading.point.value == 3 && reading.spread.ends_with("(1 of 2)"));
        QCOMPARE(chart.plot.curves.at(0).trace.strokes.at(160).line, (1 - chart.plot.y.shareOf(3)) * 100);
        QCOMPARE(lineCount(plotChart(Chart::of({"debug"}), std::span(runs).first(1), {}, {400, 100}).plot.curves.at(0)),
                 2);
    }

    void nothingIsMeasuredFromABaselinesGap()
    {
        const std::vector<ShownRun> runs{{runOfJournals({filteredJournal()})},
                                         {runOfJournals({journalHeader() + stepLines(1, 500, 3)})}};
        for (const char* axis : {"step", "tokens"}) {
            const PlotSettings settings{.xAxis = XAxis::named(axis), .baseline = runs[0].run->id};
            const PlottedChart chart = plotChart(Chart::of({"debug"}), runs, settings, {400, 100});
            QCOMPARE(partsText(chart.content.curves.at(1).points, chart.content.curves.at(1).gaps), "1-100 325-500");
            QCOMPARE(lineCount(chart.plot.curves.at(1)), 2);
        }
    }

    void aDerivedMetricStartsAfreshAfterAGap_data()
    {
        QTest::addColumn<QString>("parts");
        QTest::addColumn<double>("firstAfter");
        QTest::newRow("2 * debug") << "1-100 325-500" << 2.0;
        QTest::newRow("rolling(debug, 50)") << "1-100 325-500" << 1.0;
        QTest::newRow("ema(debug, 0.9)") << "1-100 325-500" << 1.0;
        QTest::newRow("diff(debug)") << "2-100 326-500" << 0.0;
        QTest::newRow("cummax(debug)") << "1-100 325-500" << 9.0;
        QTest::newRow("diff(tokens) + debug") << "2-100 325-500" << 65.0;
    }

    void aDerivedMetricStartsAfreshAfterAGap()
    {
        const Derivations derivations(std::vector<Definition>{{"d", QTest::currentDataTag()}});
        const RunPtr whole = runOfJournals({filteredJournal()});
        // At once, and as the run grows.
        for (const std::vector<Step>& snapshots : {std::vector<Step>{500}, {100, 200, 325, 326, 500}}) {
            Deriver deriver;
            MetricPtr derived;
            for (const Step last : snapshots) {
                Run run = *whole;
                for (MetricPtr& metric : run.metrics) {
                    MetricHistory part = *metric;
                    part.points.truncate(part.points.upperBound(last));
                    metric = sealed(part);
                }
                derived = deriver.update(Subject::of(std::make_shared<const Run>(run)), derivations)->find("d");
            }
            QTEST(partsText(derived), "parts");
            QTEST(derived->points.value(derived->points.lowerBound(325)), "firstAfter");
        }
    }

    void aStitchAndAnExportKeepGaps()
    {
        const RunPtr run = runOfJournals({filteredJournal()});
        QCOMPARE(partsText(stitched(*run, *run, {"", 500, true}).find("debug")), "1-100 325-600 825-1000");
        const ScratchFolder folder;
        QVERIFY(exportToPath({std::vector{run}, {}}, *findLayout("series"), folder.path("out.json"), false));
        QVERIFY(contains(folder.read("out.json"), R"("debug": {"gaps": [{"from": 101, "to": 324}], "step": [1,)"));
        QCOMPARE(partsText(loadRuns(std::vector{folder.path("out.json")}).runs.at(0)->find("debug")), "1-100 325-500");
    }

    void aRolledBackSpikeLiesWhereItWasLogged_data()
    {
        QTest::addColumn<double>("x");
        QTest::newRow("step") << 70.0;
        QTest::newRow("tokens") << 700.0;
        QTest::newRow("elapsed") << 69.0;
        QTest::newRow("time") << 1.8e9 + 70;
    }

    void aRolledBackSpikeLiesWhereItWasLogged()
    {
        QFETCH(double, x);
        const std::vector<ShownRun> runs{{rolledBackRun()}};
        PlotSettings settings{.xAxis = XAxis::named(QTest::currentDataTag())};
        const PlottedChart chart = plotChart(Chart::of({"loss"}), runs, settings, {2000, 100});
        const double across = chart.plot.x.shareOf(x);
        const PlottedCurve& branch = chart.plot.curves.at(0);
        QVERIFY(branch.abandoned && branch.trace.strokes.size() == 40 && branch.trace.strokes.back().x < 2000);
        QVERIFY(std::abs(branch.trace.strokes.at(29).x - across * 2000) < 1e-3);
        const Reading reading = readingsAt(chart.content, x).at(0);
        QVERIFY(reading.abandoned && reading.point.value == 99 && reading.x == x);
        QCOMPARE(chart.content.marks.at(0).x, x);

        const PlottedChart map = plotChart(Chart::unedited("layers:layer_{N}"), runs, settings, {400, 100});
        QCOMPARE(cellAt(map, {across, 0.5}).value().point.value, 99.0);

        settings.xRange = rangeAround(runs[0].run->incidents->at(0), *runs[0].run, settings.xAxis);
        QVERIFY(settings.xRange->low < x && x < settings.xRange->high);
        QVERIFY(zoomedSteps(runs, settings).value().last >= 70);
    }
};

STEPWATCH_TEST(GapsTest)
#include "gaps_test.moc"
