#include "stepwatch/plot/caption.h"
#include "stepwatch/plot/sweep/fit_sketches.h"
#include "stepwatch/plot/sweep/sweep_views.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

#include <rapidcheck.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

ShownRun memberOf(const std::string& group, std::size_t place, MadeRun& run)
{
    return {.run = run.snapshot(), .category = group, .isGrouped = true, .categoryPlace = place};
}

/// The band's low end, the line, and the band's high end, in the middle of the first curve.
std::array<double, 3> middleOf(const Plot& plot)
{
    const Trace::Stroke stroke = plot.curves.at(0).trace.strokes.at(50);
    const auto valueAt = [&](double row) { return plot.y.valueAt(1 - row / plot.rows); };
    return {valueAt(stroke.low), valueAt(stroke.line), valueAt(stroke.high)};
}

} // namespace

class SweepPlotTest : public QObject {
    Q_OBJECT

private slots:

    void aGroupIsItsCentreInsideItsBandThoughMembersLogAtOtherSteps()
    {
        std::vector<ShownRun> runs;
        for (const auto& [level, stride] : {std::pair(1.0, 1), {2.0, 7}, {6.0, 190}})
            runs.push_back(memberOf("g", 0, MadeRun("a").add("loss", stride % 5, 1000, constant(level), stride)));
        const auto plotted = [&](GroupStyle style) {
            return plotChart(Chart::of({"loss"}), runs, {.groups = style}, {100, 100});
        };
        const auto [low, line, high] = middleOf(plotted({}).plot);
        QCOMPARE(low, 3 - std::sqrt(7.0));
        QCOMPARE(line, 3.0);
        QCOMPARE(high, 3 + std::sqrt(7.0));
        const PlottedChart range = plotted({GroupStyle::Centre::Median, GroupStyle::Band::Range});
        QCOMPARE(middleOf(range.plot)[1], 2.0);
        QCOMPARE(middleOf(range.plot)[2], 6.0);
        QCOMPARE(readingsAt(range.content, 500).at(0).spread, "1 to 6");
        QCOMPARE(readingsAt(range.content, 980).at(0).spread, "1 to 2 (2 of 3)");
    }

    void legendAndCrosshairSpeakOfGroupsInOrderAndShowTheDiverged()
    {
        const std::vector runs{
            memberOf("lr = 0.3", 1, MadeRun("a").add("loss", 1, 100, constant(9))),
            memberOf("lr = 0.3", 1,
                     MadeRun("b").add("loss", 1, 50, constant(1)).add("loss", 51, 100, constant(notANumber))),
            memberOf("lr = 0.25", 0, MadeRun("c").add("loss", 1, 100, constant(2)))};
        const PlottedChart chart = plotChart(Chart::of({"loss"}), runs, {}, {100, 100});
        QCOMPARE(Caption::of(chart).legend.at(0).label, "lr = 0.25 (1 run)");
        QCOMPARE(Caption::of(chart).legend.at(1).label, "lr = 0.3 (1 of 2 diverged)");
        QStringList rows;
        for (const Reading& reading : readingsAt(chart.content, 80))
            rows << QString::fromStdString(reading.label() + " " + shortNumber(reading.point.value) + reading.spread);
        QCOMPARE(rows.join("; "), "lr = 0.25 2; lr = 0.3 9 (1 of 2); b (lr = 0.3) NaN");
        QCOMPARE(chart.plot.curves.size(), 3U);
    }

    void aShortSeedDoesNotShiftItsGroupUnseen()
    {
        std::vector<ShownRun> runs;
        for (const auto& [level, length] : {std::pair(1.0, 150), {3.0, 150}, {2.0, 100}, {50.0, 25}})
            runs.push_back(memberOf("g", 0, MadeRun("a").add("loss", 1, length, constant(level))));
        const PlottedChart chart = plotChart(Chart::of({"loss"}), runs, {}, {100, 100});
        QCOMPARE(Caption::of(chart).legend.at(0).label, "g (3 runs and 1 short, fewer after step 100)");
        QCOMPARE(readingsAt(chart.content, 10).at(0).point.value, 2.0);
        QCOMPARE(chart.plot.curves.size(), 2U);
        QCOMPARE(std::ranges::count(chart.plot.curves[0].trace.strokes, false, &Trace::Stroke::joined), 2);
    }

    void anExpectedEndIsDashedAndReachesThePlannedLength()
    {
        Run run = *MadeRun("a")
                       .add("loss", 1, 500,
                            [](Step step) { return 2 + 5 / std::sqrt(step) + (step % 2 == 0 ? 1e-3 : -1e-3); })
                       .snapshot();
        Chart chart = Chart::of({"loss"});
        chart.showsExpectedEnd = true;
        const auto plotted = [&] {
            return plotChart(chart, std::vector<ShownRun>{{std::make_shared<const Run>(run)}}, {}, {200, 100});
        };
        QVERIFY(contains(plotted().plot.notes.at(0), "planned length"));
        run.details = std::make_shared<const RunDetails>(RunDetails{.totalSteps = 2500});
        const PlottedChart expected = plotted();
        QVERIFY(expected.plot.x.range().high > 2500 && expected.plot.curves.at(1).dashes == 1);
        QVERIFY2(expected.content.legend.at(0).label.starts_with("a at 2,500: about 2.1"),
                 expected.content.legend[0].label.c_str());
    }

    void aBrushOverAnAxisKeepsExactlyTheRunsUnderIt()
    {
        const Sweep sweep = Sweep::of(plantedSweep(1), {}, {}, "").value();
        const ParallelPlot plot = ParallelPlot::of(sweep, sweep.importance());
        QCOMPARE(joined(plot.titles, " "), "loss lr width seed");
        QVERIFY(rc::check([&] {
            const KeyAxis& axis = plot.axes[*rc::gen::inRange<std::size_t>(0, plot.axes.size())];
            const double low = *rc::gen::inRange(-10, 100) / 100.0 + 1e-4;
            const Interval places{low, low + *rc::gen::inRange(1, 100) / 100.0};
            const Brush brush = axis.brushOver(places);
            for (std::size_t run = 0; run < plot.runs.size(); ++run) {
                const bool isKept = axis.key().empty() ? brush.keeps(&sweep.ranking.runs[run])
                                                       : brush.keeps(*sweep.subjects[run].config);
                RC_ASSERT(isKept == (axis.places()[run] >= places.low && axis.places()[run] <= places.high));
            }
        }));
    }

    void theHeatTableAndTheScatterGoByValue()
    {
        const Sweep sweep = Sweep::of(plantedSweep(1), {}, {}, "").value();
        const HeatTable table = HeatTable::of(sweep, "lr", "width");
        QCOMPARE(joined(table.columns, " "), "64 128 1024");
        QCOMPARE(table.entries.at(4).merit.value_or(0), 1.0);
        QCOMPARE(table.entries.back().text, "⚠ 1/3");
        const Sketch scatter = scatterOf(sweep, "lr", {});
        QCOMPARE(scatter.dots.size(), 36U);
        QCOMPARE(scatter.x.ticks.at(1).share + scatter.x.ticks.at(2).share, 1.0);
        QCOMPARE(scatter.y.ticks.back().label, "diverged");
    }

    void aFitIsDrawnWithItsPredictionDashed()
    {
        const FitRequest request{"loss", "flops", false, 1e23};
        const RunFits fits = fitRuns(plantedLadder(), request);
        const Sketch sketch = sketchOfFits(fits, request, {});
        QVERIFY(sketch.title.starts_with("1.7") && sketch.dots.size() == 7 && sketch.lines.at(1).isDashed);
        QCOMPARE(sketchOfResiduals(fits, request, {}).dots.size(), 6U);
    }

    void anAxisKeepsOneNotationAndHasTicksAllAlong()
    {
        QVERIFY(rc::check([] {
            const bool isLogarithmic = *rc::gen::arbitrary<bool>();
            const double high = std::pow(10.0, *rc::gen::inRange(-80, 220) / 10.0);
            const double low = isLogarithmic || *rc::gen::arbitrary<bool>()
                                   ? high / std::pow(10.0, *rc::gen::inRange(1, *rc::gen::element(30, 900)) / 100.0)
                                   : -high / *rc::gen::inRange(1, 9);
            const std::vector<Tick> ticks =
                ticksFor(Scale({low, high}, isLogarithmic), AxisUnit::Value, *rc::gen::inRange(3, 12));
            RC_ASSERT(ticks.size() >= 2U);
            RC_ASSERT(std::max(ticks.front().share, 1 - ticks.back().share) <= 0.401);
            std::set<bool> notations;
            std::set<std::string> labels;
            for (const Tick& tick : ticks) {
                if (tick.label != "0")
                    notations.insert(contains(tick.label, "e"));
                labels.insert(tick.label);
            }
            RC_ASSERT(notations.size() == 1U);
            RC_ASSERT(labels.size() == ticks.size());
        }));
    }
};

STEPWATCH_TEST(SweepPlotTest)
#include "sweep_plot_test.moc"
