#include "stepwatch/export/presentation.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/plot/caption.h"
#include "stepwatch/workspace/alias_offers.h"
#include "stepwatch/workspace/grid_sections.h"
#include "stepwatch/workspace/view_edits.h"
#include "stepwatch/workspace/workspace_json.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::vector<std::string> namesIn(const QString& text)
{
    std::vector<std::string> names =
        transformed(text.split(','), [](const QString& name) { return name.toStdString(); });
    std::ranges::sort(names, naturalLess);
    return names;
}

/// The ids of the grid's charts, with `; ` between sections.
QString gridOf(const QString& names, const ViewSettings& view = {}, std::span<const RunPtr> runs = {})
{
    const auto idsIn = [](const MetricSection& section) { return joined(section.charts, " "); };
    return QString::fromStdString(joined(transformed(gridSectionsOf(namesIn(names), view, {}, runs), idsIn), "; "));
}

/// A run for each part between semicolons. Its metrics all differ, except that those ending in `=` are equal.
std::vector<RunPtr> runsLogging(const QString& text)
{
    return transformed(text.split(';'), [](const QString& names) {
        MadeRun run(names.toStdString());
        double factor = 1;
        for (QString name : names.split(',')) {
            factor += 1;
            const double own = name.endsWith('=') ? 1 : factor;
            run.add(name.remove('=').toStdString(), 1, 9, times(own));
        }
        return run.snapshot();
    });
}

QString offersAmong(std::span<const RunPtr> runs, const ViewSettings& view = {})
{
    return QString::fromStdString(joined(transformed(offeredAliases(runs, runs, view), &Alias::text), "; "));
}

double fallingLoss(Step step)
{
    return 1 + 2 / std::sqrt(static_cast<double>(step));
}

} // namespace

class QuantitiesTest : public QObject {
    Q_OBJECT

private slots:

    void splitsShareAChart_data()
    {
        QTest::addColumn<QString>("names");
        QTest::addColumn<QString>("grid");
        QTest::newRow("folders") << "train/loss,val/loss"
                                 << "splits:train/loss|val/loss";
        QTest::newRow("the split last") << "Loss/train,Loss/test"
                                        << "splits:Loss/train|Loss/test";
        QTest::newRow("camel case") << "trainLoss,valLoss"
                                    << "splits:trainLoss|valLoss";
        QTest::newRow("Keras") << "loss,val_loss"
                               << "splits:loss|val_loss";
        QTest::newRow("test comes last") << "train_z,test_z,val_z"
                                         << "splits:train_z|val_z|test_z";
        QTest::newRow("Transformers") << "loss,eval_loss,train_loss"
                                      << "splits:loss|eval_loss metric:train_loss";
        QTest::newRow("Lightning") << "train_loss_step,train_loss_epoch,val_loss"
                                   << "splits:train_loss_step|val_loss metric:train_loss_epoch";
        QTest::newRow("other quantities") << "train_top1,val_top5"
                                          << "metric:val_top5 metric:train_top1";
        QTest::newRow("no split in a word") << "loss,interval_loss"
                                            << "metric:loss metric:interval_loss";
        QTest::newRow("a bar in a name") << "a|b,val_a|b"
                                         << "metric:a|b metric:val_a|b";
    }

    void splitsShareAChart()
    {
        QFETCH(QString, names);
        QFETCH(QString, grid);
        QCOMPARE(namesIn(gridOf(names).replace(' ', ',')), namesIn(grid.replace(' ', ',')));
    }

    void aSharedChartSaysWhichLineIsWhich()
    {
        const RunPtr run =
            MadeRun("a").add("loss", 1, 4000, fallingLoss).add("val_loss", 10, 1900, fallingLoss, 10).snapshot();
        const std::string id = chartShowing("val_loss", namesIn("loss,val_loss"), {});
        const PlottedChart chart = plotChart(Chart::unedited(id), std::vector<ShownRun>{{run, 7}}, {}, {4000, 200});
        const Caption caption = Caption::of(chart);
        QCOMPARE(caption.title, "loss: train, val");
        QCOMPARE(caption.yTitle, "loss");
        QVERIFY((chart.content.legend == std::vector<LegendKey>{{"loss", {}, 0}, {"val_loss", {}, 1}}));
        QVERIFY(chart.plot.curves.at(0).colour == 7 && chart.plot.curves.at(1).colour == 7);
        // The few validation points are not smoothed with the training loss's window.
        const Trace::Stroke& last = chart.plot.curves.at(1).trace.strokes.back();
        QVERIFY(!chart.plot.smoothing.isOff() && last.line == last.high);
    }

    void aFigureHasTheWindowsChartsUnlessAMetricIsNamed()
    {
        const auto input = LoadedRequest::of({}, runsLogging("train/loss,val/loss"));
        const auto chartsFor = [&](std::vector<std::string> metrics) {
            return joined(transformed(Presentation::of(input, {std::move(metrics)})->charts, &Chart::id), " ");
        };
        QCOMPARE(chartsFor({}), "splits:train/loss|val/loss");
        QCOMPARE(chartsFor({"val/loss"}), "metric:val/loss");
    }

    void listsOfBatchesAndOfEpochsStayApart()
    {
        const auto gridWith = [](Step batches) {
            Run run = *MadeRun("a").add("loss", 0, batches, fallingLoss).add("val_loss", 0, 9, fallingLoss).snapshot();
            for (MetricPtr& metric : run.metrics)
                metric = sealed({{metric->points, {}}, metric->name, true});
            return gridOf("loss,val_loss", {}, std::vector{std::make_shared<const Run>(run)});
        };
        QCOMPARE(gridWith(10), "splits:loss|val_loss");
        QCOMPARE(gridWith(900), "metric:loss metric:val_loss");
    }

    void aReleasedWorkspaceKeepsItsCharts_data()
    {
        QTest::addColumn<QString>("view");
        QTest::addColumn<QString>("grid");
        QTest::newRow("pinned") << "{'pinned': ['metric:val/loss']}"
                                << "metric:val/loss; splits:train/loss|val/loss";
        QTest::newRow("maximised") << "{'maximised': 'metric:val/loss'}"
                                   << "splits:train/loss|val/loss";
        QTest::newRow("ordered") << "{'order': {'Overview': ['metric:val/loss', 'metric:epoch', 'metric:train/loss']}}"
                                 << "metric:val/loss metric:epoch metric:train/loss";
        QTest::newRow("edited")
            << "{'charts': [{'id': 'metric:val/loss', 'title': 'Mine', 'curves': [{'metric': 'val/loss'}]}]}"
            << "metric:train/loss metric:val/loss";
    }

    void aReleasedWorkspaceKeepsItsCharts()
    {
        QFETCH(QString, view);
        const Json file{{"format", workspaceFormat},
                        {"version", 3},
                        {"roots", Json::array()},
                        {"view", Json::parse(view.replace('\'', '"').toStdString())}};
        const ViewSettings settings = workspaceIn(file, std::identity()).value().view;
        QTEST(gridOf("epoch,train/loss,val/loss", settings), "grid");
        QVERIFY(settings.chart("metric:val/loss").curves == std::vector<MetricChoice>{{"val/loss"}});
    }

    void anEditedSharedChartOutlastsANewSplit()
    {
        ViewSettings view;
        edits::setOwnLogY("splits:loss|val_loss", true).apply(view);
        QCOMPARE(gridOf("loss,val_loss,test_loss", view), "splits:loss|val_loss metric:test_loss");
        QCOMPARE(gridOf("loss,val_loss", {.metricFilter = "val"}), "metric:val_loss");
    }

    void aFirstEvaluationDisplacesNothingFromTheOverview()
    {
        const QString training = "train/loss,train/accuracy,optim/learning_rate,perf/tokens_per_second";
        QCOMPARE(gridOf(training + ",val/loss,val/acc,val/fps,val/lr").section(';', 0, 0),
                 "splits:train/loss|val/loss splits:train/accuracy|val/acc metric:optim/learning_rate "
                 "metric:perf/tokens_per_second");
        QCOMPARE(gridOf(training + ",val/f1").section(';', 0, 0),
                 "metric:train/loss metric:train/accuracy metric:val/f1 metric:optim/learning_rate "
                 "metric:perf/tokens_per_second");
    }

    void countersHaveAChartOnlyWhenAskedFor()
    {
        for (const char* const name : {"epoch", "global_step", "trainer/global_step", "train/epoch", "tokens",
                                       "consumed samples", "num_input_tokens_seen", "time/total_timesteps",
                                       "time/iterations", "throughput/total tokens", "train/n_updates"})
            QCOMPARE(gridOf(QString("loss,") + name), "metric:loss");
        for (const char* const name : {"epoch_loss", "loss/epoch", "time/step", "step_time", "eval/steps",
                                       "episode_length", "tokens/sec", "optim/step skipped", "total_loss/step"})
            QVERIFY2(!isCounterName(name), name);
        QCOMPARE(gridOf("loss,epoch", {.metricFilter = "epo"}), "metric:epoch");
        QCOMPARE(gridOf("epoch"), "metric:epoch");
    }

    void onlyMeasuresOfProgressAreOfferedAsAxes()
    {
        const auto axes = availableAxes(runsLogging(
            "epoch,compute,throughput/total tokens,param_norm/embed,val/acc,lr,knobs/warmth,act_rms/3,eval_runtime"));
        QCOMPARE(joined(transformed(axes, &XAxis::name), ","),
                 "step,elapsed,time,compute,epoch,throughput/total tokens");
    }

    void knobsAreNotSmoothed()
    {
        const std::vector<ShownRun> runs{
            {MadeRun("a").add("knobs/clip", 1, 4000, times(1)).add("lr", 1, 4000, times(1)).snapshot()}};
        const auto isSmoothed = [&](const Chart& chart, Smoothing shared) {
            return !plotChart(chart, runs, {.smoothing = shared}, {400, 200}).plot.smoothing.isOff();
        };
        Chart knob = Chart::of({"knobs/clip"});
        QVERIFY(!isSmoothed(knob, {}) && !isSmoothed(knob, Smoothing::mean(50)));
        QVERIFY(!isSmoothed(Chart::of({"lr"}), {}) && isSmoothed(Chart::of({"lr"}), Smoothing::mean(50)));
        knob.scales.smoothing = Smoothing::mean(50);
        QVERIFY(isSmoothed(knob, {}));
    }

    void divergedRunsDoNotFlattenTheAxis()
    {
        using Values = std::function<double(Step)>;
        const auto topWith = [](const char* metric, const Values& bad, bool logY = false) {
            std::vector<ShownRun> runs;
            for (const Values& values : {Values(fallingLoss), Values(fallingLoss), bad})
                runs.push_back({MadeRun("a").add(metric, 1, 60, values).snapshot()});
            return plotChart(Chart::of({metric}), runs, {.logY = logY}, {400, 200}).plot.y.range().high;
        };
        const Values exploding = [](Step step) { return std::exp(static_cast<double>(step)); };
        QVERIFY(topWith("loss", [](Step step) { return 300 * fallingLoss(step); }) < 4);
        QVERIFY(topWith("loss", [](Step step) { return step < 30 ? 12 : notANumber; }) < 4);
        QVERIFY(topWith("ppl", exploding) < 4);
        QVERIFY(topWith("loss", exploding, true) < 4);
        QVERIFY(topWith("loss", [](Step step) { return 4 * fallingLoss(step); }) > 12);
    }

    void overfittingStaysOnTheScale()
    {
        const std::vector<ShownRun> runs{
            {MadeRun("a").add("loss", 1, 60, fallingLoss).add("val_loss", 10, 60, times(0.2)).snapshot()}};
        QVERIFY(plotChart(Chart::unedited("splits:loss|val_loss"), runs, {}, {400, 200}).plot.offScale.empty());
    }

    void aliasesAreOffered_data()
    {
        QTest::addColumn<QString>("runs");
        QTest::addColumn<QString>("offers");
        QTest::newRow("the commoner spelling stays") << "lm loss;lm_loss;lm_loss"
                                                     << "lm_loss=lm loss";
        QTest::newRow("training goes without saying") << "reward;train/reward"
                                                      << "reward=train/reward";
        QTest::newRow("losses first") << "acc,eval_loss;accuracy,val/loss"
                                      << "eval_loss=val/loss; acc=accuracy";
        QTest::newRow("not across splits") << "loss;val/loss;test/loss"
                                           << "";
        QTest::newRow("not across numbers") << "a@1.5;a@15"
                                            << "";
        QTest::newRow("not if one run tells them apart") << "reward;train/reward;reward,train/reward"
                                                         << "";
        QTest::newRow("nor through a third name") << "Z;Z;z,train/z"
                                                  << "Z=train/z";
        QTest::newRow("equal copies are no obstacle") << "z;train/z;z=,train/z="
                                                      << "train/z=z";
        QTest::newRow("not if nothing would change") << "z=,train/z=;other"
                                                     << "";
    }

    void aliasesAreOffered()
    {
        QFETCH(QString, runs);
        QTEST(offersAmong(runsLogging(runs)), "offers");
    }

    void aRunThatIsNotShownTellsNamesApartToo()
    {
        const std::vector<RunPtr> runs = runsLogging("loss;train_loss;loss,train_loss");
        QVERIFY(offeredAliases(std::span(runs).first(2), runs, {}).empty());
    }

    void aMeanOverOneRunKeepsNoCurvesApart()
    {
        std::vector<RunPtr> runs = runsLogging("train_loss;train_loss;train/loss;train/loss");
        Run trainer = *runs[3];
        trainer.details = std::make_shared<const RunDetails>(RunDetails{.finalValues = {{"train_loss", 0.5}}});
        runs[3] = std::make_shared<const Run>(trainer);
        const auto shown = std::span(runs).first(3);
        QCOMPARE(joined(transformed(offeredAliases(shown, runs, {}), &Alias::text), "; "), "train/loss=train_loss");
        QCOMPARE(Aliaser().update(runs[3], offeredAliases(shown, runs, {})), runs[3]);
        // The other way round, the trainer's curve would take the name of its mean.
        QVERIFY(offeredAliases(shown, runs, {.grid = {.pinned = {"metric:train_loss"}}}).empty());
    }

    void anOfferRespectsTheViewAndItsAnswerIsKept()
    {
        const std::vector<RunPtr> runs = runsLogging("lm loss;lm_loss;lm_loss");
        QCOMPARE(offersAmong(runs, {.grid = {.pinned = {"metric:lm loss"}}}), "lm loss=lm_loss");
        Workspace workspace{.view = {.aliases = {{"lm loss", {"nll"}}}}};
        const Alias offer = offeredAliases(runs, runs, workspace.view).at(0);
        edits::acceptAlias(offer).apply(workspace.view);
        QCOMPARE(workspace.view.aliases.at(0).text(), "lm loss=nll|lm_loss");
        edits::declineAlias(offer).apply(workspace.view);
        QCOMPARE(offersAmong(runs, workspaceIn(workspaceJson(workspace, std::identity()), std::identity())->view), "");
    }
};

STEPWATCH_TEST(QuantitiesTest)
#include "quantities_test.moc"
