#include "stepwatch/export/selection.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/plot/caption.h"
#include "stepwatch/plot/metric_sections.h"
#include "stepwatch/plot/plot.h"
#include "stepwatch/plot/pointing.h"
#include "stepwatch/plot/smoothing_range.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <rapidcheck.h>

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

Plot plotLoss(const std::vector<RunPtr>& runs, const PlotSettings& settings = {}, bool showsSpikes = false)
{
    std::vector<ShownRun> shown;
    shown.reserve(runs.size());
    for (const RunPtr& run : runs)
        shown.push_back({run});
    Chart chart = Chart::of({"loss"});
    chart.scales.showsSpikes = showsSpikes;
    return plotChart(chart, shown, settings, {400, 200}).plot;
}

QString labelsOf(const std::vector<Tick>& ticks)
{
    QStringList labels;
    for (const Tick& tick : ticks)
        labels << QString::fromStdString(tick.label);
    return labels.join(' ');
}

} // namespace

class PlotTest : public QObject {
    Q_OBJECT

private slots:

    void everyColumnCoversItsTrueExtremes()
    {
        QVERIFY(rc::check([] {
            SeriesBuilder builder;
            std::mt19937_64 random(*rc::gen::arbitrary<std::uint32_t>());
            const int count = *rc::gen::inRange(1, 20'000);
            const bool even = *rc::gen::arbitrary<bool>();
            Step step = -50;
            for (int i = 0; i < count; ++i) {
                // Uneven steps, gaps, non-finite values and resumes.
                step += even                  ? 3
                        : random() % 400 == 0 ? static_cast<Step>(random() % 3000) - 500
                                              : 1 + static_cast<Step>(random() % 3);
                const double value = static_cast<double>(random() % 100'000) - 500;
                builder.add({step, random() % 900 == 0 ? notANumber : random() % 900 == 0 ? 50 * value : value});
            }
            const Series series = builder.snapshot().points;
            const double low = *rc::gen::inRange(-100, 2 * count) + 0.37;
            const Scale x({low, low + *rc::gen::inRange(1, 30'000) + 0.11}, *rc::gen::arbitrary<bool>());
            const TraceOptions options{*rc::gen::inRange(1, *rc::gen::element(12, 900)),
                                       Smoothing::mean(*rc::gen::inRange(1, 500)), *rc::gen::arbitrary<bool>()};

            std::map<int, Summary> truth;
            std::map<int, Summary> drawn;
            for (std::size_t i = 0; i < series.size(); ++i) {
                const double share = x.shareOf(static_cast<double>(series.step(i)));
                if (share >= 0 && share < 1 && std::isfinite(series.value(i)) &&
                    (series.value(i) > 0 || !options.positiveOnly))
                    truth[static_cast<int>(share * options.columns)].add(series.value(i));
            }
            for (const Trace::Stroke& stroke : traceOf(series, {}, x, options).strokes) {
                if (stroke.x >= 0 && stroke.x < options.columns)
                    drawn[static_cast<int>(stroke.x)].add(Summary{stroke.low, stroke.high, 0, 1});
            }
            RC_ASSERT(drawn.size() == truth.size());
            for (const auto& [column, summary] : truth) {
                const Summary& stroke = drawn[column];
                RC_ASSERT(stroke.min <= summary.min && stroke.max >= summary.max);
                RC_ASSERT(stroke.max - stroke.min <=
                          (summary.finite < 32 && !options.positiveOnly ? 1 : 2) * (summary.max - summary.min));
            }
        }));
    }

    void oneSpikeInAMillionShowsAtEveryZoom()
    {
        const RunPtr run =
            MadeRun("a")
                .add("loss", 1, 1'000'000,
                     [](Step step) { return step == 654'321 ? 50.0 : 2.0 + static_cast<double>(step % 7) / 10; })
                .snapshot();
        for (const Step smoothing : {1, 30, 10'000}) {
            for (const double reach : {20.0, 300.0, 1e4, 1e6}) {
                const PlotSettings settings{.xRange = Interval{654'321 - reach, 654'321 + reach},
                                            .smoothing = Smoothing::mean(smoothing)};
                const Plot fitted = plotLoss({run}, settings);
                QVERIFY(fitted.y.range().high < 3 && fitted.offScale.size() == 1 && fitted.offScale[0].extreme == 50);
                const Plot plot = plotLoss({run}, settings, true);
                const auto top = std::ranges::min(plot.curves[0].trace.strokes, {}, &Trace::Stroke::high);
                QVERIFY(plot.y.range().high > 50 && top.high > 0 && top.high < 12 && std::abs(top.x - 200) <= 1);
                QVERIFY(top.spike || std::abs(top.line - top.high) < 100);
            }
        }
    }

    void nonFiniteValuesBreakTheLineAndGiveTheirFirstStep()
    {
        const Plot plot = plotLoss(
            {MadeRun("a")
                 .add("loss", 1, 5000, [](Step step) { return step >= 1234 && step < 3000 ? notANumber : 1.0; })
                 .snapshot()});
        const Trace& trace = plot.curves[0].trace;
        QCOMPARE(std::ranges::count(trace.strokes, false, &Trace::Stroke::joined), 3);
        QCOMPARE(trace.nonFinite.size(), 1U);
        QCOMPARE(plot.notes.at(0), "NaN or inf from step 1,234");
    }

    void aLogAxisSaysWhatItLeavesOut()
    {
        const Plot plot = plotLoss({MadeRun("a").add("loss", -2, 5000, times(1)).snapshot()}, {.logY = true});
        QCOMPARE(plot.notes.at(0), "3 points ≤ 0 left out");
        QVERIFY(plot.y.range().low > 0.5 && plot.y.range().low < 1);
    }

    void ignoredOutliersAreMarked()
    {
        const RunPtr run =
            MadeRun("a")
                .add("loss", 1, 5000, [](Step step) { return step == 2500 ? 1e3 : static_cast<double>(step % 5); })
                .snapshot();
        const Plot plot = plotLoss({run}, {.ignoreOutliers = true});
        QVERIFY(plot.y.range().high < 10);
        QVERIFY(plot.offScale.size() == 1 && plot.offScale[0].above);
        QVERIFY(plotLoss({run}, {}, true).offScale.empty());
    }

    void aBlowUpDoesNotFlattenTheOtherRuns()
    {
        const Plot plot =
            plotLoss({MadeRun("good").add("loss", 1, 99, constant(2)).snapshot(),
                      MadeRun("bad").add("loss", 1, 50, constant(3)).add("loss", 51, 99, constant(1e21)).snapshot()});
        QVERIFY(plot.y.range().high < 20 && !plot.offScale.empty());
    }

    void aDivergedRunLeavesTheScaleWithItsPeak()
    {
        const auto falling = [](Step step) { return 2 + 2 / std::sqrt(static_cast<double>(step)); };
        const std::vector runs{
            MadeRun("good").add("loss", 1, 300, falling).snapshot(),
            MadeRun("bad").add("loss", 1, 100, falling).add("loss", 101, 300, times(0.1)).snapshot()};
        for (const std::optional<Interval> zoom : {std::optional<Interval>(), {{200, 300}}}) {
            const Plot plot = plotLoss(runs, {.xRange = zoom});
            QVERIFY(plot.hasSpikes && plot.y.range().high < (zoom ? 2.2 : 4.5));
            QCOMPARE(plot.offScale.size(), 1U);
            QCOMPARE(plot.offScale[0].extreme, 30.0);
        }
        QVERIFY(plotLoss(runs, {}, true).y.range().high > 30);
        QVERIFY(plotLoss({runs[1]}).offScale.empty());
        const std::vector<ShownRun> studied{{runs[0]}, {.run = runs[1], .isSelected = true}};
        QVERIFY(plotChart(Chart::of({"loss"}), studied, {}, {400, 200}).plot.hasSpikes);
        QVERIFY(!plotChart(Chart::of({"loss"}), studied, {.xRange = Interval{200, 300}}, {400, 200}).plot.hasSpikes);
    }

    void whatIsNoSpikeStaysOnTheScale()
    {
        const RunPtr steep = MadeRun("a")
                                 .add("loss", 1, 5000, [](Step step) { return 2 + 90.0 / static_cast<double>(step); })
                                 .snapshot();
        QVERIFY(!plotLoss({steep}).hasSpikes);
        QVERIFY(!plotLoss({MadeRun("low").add("loss", 1, 99, constant(1)).snapshot(),
                           MadeRun("high").add("loss", 1, 99, constant(50)).snapshot()})
                     .hasSpikes);
        const std::vector<ShownRun> grokking{
            {MadeRun("a").add("acc", 1, 980, constant(0.01)).add("acc", 981, 1000, constant(1)).snapshot()}};
        QVERIFY(plotChart(Chart::of({"acc"}), grokking, {}, {400, 200}).plot.offScale.empty());
    }

    void theBoxHasTheNearestCurveFirst()
    {
        std::vector<ShownRun> runs;
        for (int level = 1; level <= 62; ++level)
            runs.push_back({MadeRun(std::to_string(level)).add("loss", 1, 9, constant(level)).snapshot()});
        const ChartContent content = contentOf(Chart::of({"loss"}), runs, {});
        std::vector<double> values;
        for (const Reading& reading : nearestReadings(readingsAt(content, 5), Scale({0, 100}, false), 0.304, 4))
            values.push_back(reading.point.value);
        QCOMPARE(values, (std::vector<double>{30, 32, 31, 29}));
    }

    void onePointAndConstantsLieMidChart()
    {
        for (const double value : {0.0, 1e-15, -3.0, 1e308}) {
            const Plot plot = plotLoss({MadeRun("a").add("loss", 7, 7, constant(value)).snapshot()});
            QVERIFY(std::abs(plot.curves[0].trace.strokes.at(0).line - 100) < 1);
            QVERIFY(plot.yTicks.size() >= 2);
            QCOMPARE(labelsOf(plot.xTicks), "6 7 8");
        }
    }

    void aResumeIsMarkedAndItsOldBranchKept()
    {
        const RunPtr run = MadeRun("a").add("loss", 1, 150, constant(1)).add("loss", 100, 120, constant(2)).snapshot();
        const Plot plot = plotLoss({run});
        QVERIFY(plot.curves.size() == 2 && plot.curves[0].abandoned && plot.x.range().high > 150);
        QCOMPARE(contentOf(Chart::of({"loss"}), std::vector<ShownRun>{{run}}, {}).marks.at(0).x, 100.0);
    }

    void branchesThatAreNotDrawnAreOwnedUpTo()
    {
        MadeRun run("a");
        for (Step resume = 0; resume <= 32; ++resume)
            run.add("loss", 10 * resume, 10 * resume + 15, constant(1));
        QVERIFY(plotLoss({run.snapshot()}).notes.empty());
        const Plot plot = plotLoss({run.add("loss", 330, 345, constant(1)).snapshot()});
        QCOMPARE(plot.curves.size(), 33U);
        QCOMPARE(plot.notes, std::vector<std::string>{"only the last 32 rolled-back stretches are drawn"});
    }

    void aShortMetricIsNotSmoothedUnasked()
    {
        const auto windowFor = [](Step points) {
            return automaticSmoothing(
                       MadeRun("a").add("loss", 1, points, constant(1)).snapshot()->find("loss")->outline)
                .window;
        };
        QCOMPARE(windowFor(199), 1);
        QCOMPARE(windowFor(200), 5);
        QCOMPARE(windowFor(10'000), 30);
    }

    void aChartHasItsOwnTitleCurvesAndScales()
    {
        const std::vector<ShownRun> runs{{MadeRun("a")
                                              .add("train/loss", 1, 100, times(1))
                                              .add("val/loss", 1, 100, times(2))
                                              .add("epoch", 1, 100, times(0.1))
                                              .snapshot()}};
        const Chart chart{.id = "mine",
                          .title = "Both",
                          .curves = {{"train/loss"}, {"v*", MetricChoice::Kind::Glob}},
                          .scales = {.xAxis = XAxis::named("epoch"), .logY = true, .yRange = Interval{1, 1000}}};
        const PlottedChart plotted = plotChart(chart, runs, {.xRange = Interval{50, 60}}, {400, 200});
        QVERIFY(plotted.plot.x.range().high > 10 && plotted.plot.x.range().high < 11);
        QVERIFY((plotted.plot.y.logarithmic() && plotted.plot.y.range() == Interval{1, 1000}));
        const Caption caption = Caption::of(plotted);
        QVERIFY(caption.title == "Both" && caption.xTitle == "epoch" && caption.yTitle == "loss (log scale)");
        QVERIFY(caption.legend.at(0).label == "train/loss" && caption.legend.at(1).label == "val/loss");
    }

    void smoothingAveragesNoiseAndKeepsAConstantFlat()
    {
        const auto lineOf = [](const std::function<double(Step)>& value) {
            const RunPtr run = MadeRun("a").add("loss", 1, 2000, value).snapshot();
            const Scale x({1900, 2000}, false);
            return traceOf(run->metrics[0]->points, {}, x, {1000, Smoothing::mean(100)}).strokes.back().line;
        };
        QCOMPARE(lineOf([](Step step) { return step % 2 == 0 ? 1.0 : 3.0; }), 2.0);
        QCOMPARE(lineOf([](Step step) { return step == 1990 ? notANumber : 2.0; }), 2.0);
        QVERIFY(lineOf(constant(0.1)) == 0.1);
    }

    void smoothingFollowsTheLoggingRate()
    {
        const RunPtr run = MadeRun("a").add("loss", 2000, 1'000'000, times(1), 2000).snapshot();
        const SmoothingRange range = SmoothingRange::of(std::vector<ShownRun>{{run}});
        QCOMPARE(plotLoss({run}).smoothing.window, 12 * 2000);
        QCOMPARE(range.at(100, Smoothing::Kind::Mean).window, 130'000);
        QVERIFY(range.at(0, Smoothing::Kind::Mean).isOff() && range.at(0, Smoothing::Kind::Exponential).isOff());
        QCOMPARE(range.converted(Smoothing::exponential(0.9), Smoothing::Kind::Mean).window, 19 * 2000);
    }

    void theExponentialAverageIsTensorBoards()
    {
        const auto value = [](Step step) { return static_cast<double>(step * step % 17); };
        const RunPtr run = MadeRun("a").add("loss", 1, 300, value).snapshot();
        const Trace trace =
            traceOf(run->metrics[0]->points, {}, Scale({1, 300}, false), {2000, Smoothing::exponential(0.9)});
        double sum = 0;
        for (Step step = 1; step <= 300; ++step) {
            sum = 0.9 * sum + 0.1 * value(step);
            QVERIFY(std::abs(trace.strokes.at(step - 1).line - sum / (1 - std::pow(0.9, step))) < 1e-9);
        }
    }

    void colourIsTheRunAndDashesAreTheMetric()
    {
        const RunPtr run = MadeRun("a").add("train", 1, 9, times(1)).add("val", 1, 9, times(2)).snapshot();
        const ChartContent content =
            contentOf({.curves = {{"val"}, {"train"}}}, std::vector<ShownRun>{{run, 1}, {run, 2}}, {});
        QStringList looks;
        for (const Curve& curve : content.curves)
            looks << QString("%1 %2 %3").arg(curve.metric->name.c_str()).arg(curve.colour).arg(curve.dashes);
        QCOMPARE(looks.join(", "), "val 1 0, train 1 1, val 2 0, train 2 1");
        QVERIFY((content.legend == std::vector<LegendKey>{{"val", {}, 0}, {"train", {}, 1}}));
    }

    void theCrosshairReadsAnAbandonedBranchWhereItRuns()
    {
        const RunPtr run = MadeRun("a").add("loss", 1, 60, constant(9)).add("loss", 41, 100, constant(2)).snapshot();
        const ChartContent content = contentOf(Chart::of({"loss"}), std::vector<ShownRun>{{run}}, {});
        const std::vector<Reading> readings = readingsAt(content, 50);
        QVERIFY(readings.at(0).abandoned && readings.at(0).point.value == 9 && !readings.at(1).abandoned);
        QCOMPARE(readingsAt(content, 70).size(), 1U);
    }

    void theCrosshairReadsLoggedPointsOnly()
    {
        const std::vector<ShownRun> runs{{MadeRun("short").add("loss", 1, 10, times(1)).snapshot()},
                                         {MadeRun("sparse").add("loss", 0, 100, times(1), 25).snapshot()}};
        const ChartContent content = contentOf(Chart::of({"loss"}), runs, {});
        const std::vector<Reading> readings = readingsAt(content, 41);
        QVERIFY(readings.at(0).point.step == 50 && readings.at(0).point.value == 50 && readings.at(1).point.step == 10);
    }

    void ticksAreRoundAndShort_data()
    {
        QTest::addColumn<QPointF>("range");
        QTest::addColumn<int>("unit");
        QTest::addColumn<bool>("logarithmic");
        QTest::addColumn<QString>("labels");
        const int value = static_cast<int>(AxisUnit::Value);
        const int step = static_cast<int>(AxisUnit::Step);
        QTest::newRow("thousands") << QPointF(-200, 20'200) << step << false << "0 5K 10K 15K 20K";
        QTest::newRow("steps are whole") << QPointF(0, 2) << step << false << "0 1 2";
        QTest::newRow("far in, steps stay distinct")
            << QPointF(12'400, 12'402) << step << false << "12,400 12,401 12,402";
        QTest::newRow("learning rates") << QPointF(0, 3.1e-4) << value << false << "0 1e-4 2e-4 3e-4";
        QTest::newRow("near 1e-15") << QPointF(0.9e-15, 1.35e-15) << value << false
                                    << "9e-16 1e-15 1.1e-15 1.2e-15 1.3e-15";
        QTest::newRow("decades") << QPointF(0.01, 200) << value << true << "0.01 0.1 1 10 100";
        QTest::newRow("durations") << QPointF(0, 7200) << static_cast<int>(AxisUnit::Duration) << false
                                   << "0 30m 1h 1h 30m 2h";
    }

    void ticksAreRoundAndShort()
    {
        QFETCH(QPointF, range);
        QFETCH(int, unit);
        QFETCH(bool, logarithmic);
        QTEST(labelsOf(ticksFor(Scale({range.x(), range.y()}, logarithmic), static_cast<AxisUnit>(unit), 5)), "labels");
    }

    void theOverviewLeadsAndLoneChartsShareASection()
    {
        const std::vector<std::string> names{"data/a",     "data/b",       "mem/peak", "optim/lr", "time/step",
                                             "train/loss", "train/x/deep", "train/z",  "val/loss"};
        const std::vector<MetricSection> expected{{"Overview", {"splits:train/loss|val/loss", "metric:optim/lr"}},
                                                  {"train", {"metric:train/z", "metric:train/x/deep"}},
                                                  {"data", {"metric:data/a", "metric:data/b"}},
                                                  {"other", {"metric:mem/peak", "metric:time/step"}}};
        QVERIFY(sectionsOf(names, {}) == expected);
        QCOMPARE(sectionsOf(names, "val|mem").at(0).title, "Overview");
        QCOMPARE(gridOrderOf(names, overviewMetrics(names)), (std::vector<std::size_t>{5, 7, 6, 8, 3, 0, 1, 2, 4}));
    }

    void theTrainingLossComesFirst()
    {
        const std::vector<std::string> names{"eval/loss", "optim/lr", "train/acc", "train/CE loss", "train/Z loss"};
        const std::vector<MetricSection> sections = sectionsOf(names, {});
        QCOMPARE(sections.at(0).charts.at(0), "metric:train/CE loss");
        QCOMPARE(globsForSearch("loss", names), std::vector<std::string>{"*loss*"});
        QCOMPARE(globsForSearch("ce", names), std::vector<std::string>{"train/CE loss"});
        QCOMPARE(globsForSearch("acc|lr", names), (std::vector<std::string>{"optim/lr", "train/acc"}));
    }
};

STEPWATCH_TEST(PlotTest)
#include "plot_test.moc"
