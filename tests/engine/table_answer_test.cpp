#include "stepwatch/engine/answers/results_answer.h"
#include "stepwatch/engine/answers/table_answer.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/workspace/view_edits.h"
#include "stepwatch/workspace/workspace.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class TableAnswerTest : public QObject {
    Q_OBJECT

private slots:
    void ranksRunsUnderTheKeysThatDiffer();
    void agreesWithTheCopiedResults();
    void aGroupAccountsForEveryMember();
    void copiesTheColumnsAndTheOrderThatAreShown();
    void saysHowManyArchivedRunsAreLeftOut();
    void countsIdenticalRepeatsOnce();
    void ranksOnlyTheSectionsWithATickedRun();
    void theVerdictUsesTheNamesOfTheRows();
    void aColumnHasTheDigitsOfItsCopy();
    void sortsBlanksLastInBothDirections();
    void showsProvenance();
    void offersColumnsByWords();
    void followsTheCursorOnlyIfAColumnShowsIt();
    void onlyNewPointsWaitForTheNextRanking();
    void anEarlierTableMetricKeepsItsThreeColumns();
};

namespace {

Subject levelRun(const std::string& name, Step length, double loss, const Json& config = Json::object())
{
    MadeRun run(name, config);
    run.state = RunState::Finished;
    return Subject::of(run.add("loss", 1, length, constant(loss)).snapshot());
}

TableQuestion questionAbout(const std::vector<Subject>& subjects, const ViewSettings& view,
                            std::optional<double> cursor = {}, const Notebook& notes = {},
                            const RunChoices& choices = {}, const std::set<std::string>* kept = nullptr)
{
    RunSnapshots snapshots;
    for (const Subject& subject : subjects)
        snapshots[subject.run->id] = subject.run;
    RunList list;
    list.update(snapshots);
    const std::vector<ShownRun> shown = list.show(view, choices, notes, kept);
    return TableQuestion::of(list, view, cursor, shown);
}

Subject changedRun(const Subject& subject, const std::function<void(Run&)>& edit)
{
    const auto run = std::make_shared<Run>(*subject.run);
    edit(*run);
    return Subject::of(run);
}

QString copyOf(const TableAnswer& table, const ViewSettings& view, ResultTable::Format format)
{
    return QString::fromStdString(CopiedTable::of(table, view).value().results.write(format));
}

QString headingsOf(const TableAnswer& table)
{
    return QString::fromStdString(joined(transformed(table.columns, &TableAnswer::Column::heading), "|"));
}

QString rowTextOf(const TableAnswer& table, std::size_t row)
{
    std::vector<std::string> texts;
    for (std::size_t column = 0; column < table.columns.size(); ++column)
        texts.push_back(table.cell(row, column).text);
    return QString::fromStdString(joined(texts, "|"));
}

} // namespace

void TableAnswerTest::ranksRunsUnderTheKeysThatDiffer()
{
    const std::vector runs{levelRun("a", 100, 2, {{"a_seed", 1}, {"lr", 1}, {"out", "a"}, {"depth", 3}}),
                           levelRun("b", 100, 1, {{"a_seed", 2}, {"lr", 2}, {"out", "b"}, {"depth", 3}}),
                           levelRun("c", 10, 0, {{"a_seed", 3}, {"lr", 2}, {"out", "c"}, {"depth", 3}})};
    ViewSettings view{.table = {.removed = {"run:started"}}};
    const TableAnswer table(questionAbout(runs, view));
    QCOMPARE(headingsOf(table), "Rank|Run|loss|State|lr|a_seed");
    QCOMPARE(rowTextOf(table, 0), "1|b|1|finished|2|2");
    QCOMPARE(rowTextOf(table, 2), "–|c|it reached only 10, less than half as far as the median run|finished|2|3");
    QVERIFY(table.heading.starts_with("By loss, the mean of the last 10 points at step 100."));
    QCOMPARE(table.cautions.back(), "1 run not ranked.");

    for (const ViewEdit& edit : {edits::showColumn("config:depth", true), edits::showColumn("best:loss", true),
                                 edits::showColumn("run:state", false), edits::showColumn("run:unknown", true)})
        edit.apply(view);
    QCOMPARE(headingsOf(TableAnswer(questionAbout(runs, view))), "Rank|Run|loss|loss, best|depth|lr|a_seed");
    QCOMPARE(headingsOf(TableAnswer(questionAbout({}, {.runs = {.groupBy = "lr"}}))), "Rank|Run");
}

void TableAnswerTest::agreesWithTheCopiedResults()
{
    const std::vector<Subject> runs = plantedSweep(1);
    for (const char* const groupBy : {"", "all but the seed"}) {
        const ViewSettings view{.runs = {.groupBy = groupBy}};
        const TableAnswer table(questionAbout(runs, view));
        const Json results = ResultsAnswer::of(runs, view, table.resultMetrics())->json()["rows"];
        QCOMPARE(table.rows.size(), results.size());
        for (std::size_t row = 0; row < 9; ++row) {
            QVERIFY(contains(results[row]["runs"].dump(), '"' + table.rows[row].members.front()->run->name + '"'));
            QCOMPARE(table.cell(row, table.isGrouped ? 5 : 2).number.value(),
                     results[row]["values"]["loss"]["mean"].get<double>());
        }
    }
}

void TableAnswerTest::aGroupAccountsForEveryMember()
{
    const std::vector runs{
        levelRun("a", 10, 50, {{"lr", 1}, {"seed", 3}}), levelRun("b", 100, 1, {{"lr", 1}, {"seed", 1}}),
        levelRun("c", 100, 3, {{"lr", 1}, {"seed", 2}}), levelRun("d", 5, 0, {{"lr", 0}, {"seed", 1}})};
    ViewSettings view{.runs = {.groupBy = "lr"}};
    QCOMPARE(headingsOf(TableAnswer(questionAbout(runs, view))), "Rank|Group|lr|Runs|loss|Remarks");
    view.table.added = {"last:loss", "config:seed"};
    const TableAnswer table(questionAbout(runs, view));
    QVERIFY(!table.showsNames);
    QCOMPARE(rowTextOf(table, 0), "1|lr = 1|1|2 of 3|2.0 ± 1.4|2.0 ± 1.4 without 1 short|varies|"
                                  "a: it reached only 10, less than half as far as the median run");
    QVERIFY(rowTextOf(table, 1).startsWith("–|lr = 0|0|0 of 1|it reached only 5"));
    view.table.removed = {"config:lr"};
    QVERIFY(TableAnswer(questionAbout(runs, view)).showsNames);
}

void TableAnswerTest::copiesTheColumnsAndTheOrderThatAreShown()
{
    const auto falling = [](const std::string& name, int lr, int seed, double best, double last) {
        MadeRun run(name, {{"lr", lr}, {"seed", seed}, {"depth", 3}});
        run.add("loss", 1, 5, constant(best)).add("loss", 6, 9, constant(last)).add("acc", 1, 9, constant(lr));
        return Subject::of(run.snapshot());
    };
    const std::vector runs{falling("a", 1, 1, 3, 4), falling("b", 1, 2, 5, 6), falling("c", 2, 1, 1, 7)};
    ViewSettings view{.table = {{"best:loss", "metric:acc", "config:depth"}, {"config:seed"}, "best:loss"}};
    QCOMPARE(
        copyOf(TableAnswer(questionAbout(runs, view)), view, ResultTable::Format::Csv),
        "lr,run,depth,loss,\"loss, best\",acc,remarks\n2,c,3,7.0,1.0,2.0,\n1,a,3,4.0,3.0,1.0,\n1,b,3,6.0,5.0,1.0,\n");
    view.runs.groupBy = "lr";
    view.table.added = {"best:loss"};
    QCOMPARE(copyOf(TableAnswer(questionAbout(runs, view)), view, ResultTable::Format::Markdown).section('\n', 2, 3),
             "| 2 | 1 | 7.0 | 1.0 |\n| 1 | 2 | **5.0 ± 1.4** | 4.0 ± 1.4 |");
}

void TableAnswerTest::saysHowManyArchivedRunsAreLeftOut()
{
    const std::vector runs{levelRun("a", 9, 1), levelRun("b", 9, 2), levelRun("filtered", 9, 2),
                           changedRun(levelRun("c", 3, 3), [](Run& run) { run.state = RunState::Crashed; })};
    Notebook notes;
    for (const Subject& subject : std::span(runs).subspan(1))
        notes[subject.run->id].archived = true;
    const std::set kept{runs[0].run->id, runs[1].run->id, runs[3].run->id};
    const TableAnswer table(questionAbout(runs, {}, {}, notes, {}, &kept));
    QCOMPARE(table.cautions.back(), "2 archived runs are left out, of which 1 crashed or diverged.");
    QVERIFY(copyOf(table, {}, ResultTable::Format::Latex).contains("% 2 archived runs are left out"));
    QVERIFY(questionAbout(runs, {.runs = {.showsArchived = true}}, {}, notes, {}, &kept).archiveNote.empty());
}

void TableAnswerTest::countsIdenticalRepeatsOnce()
{
    const auto seeded = [](const std::string& name, const Json& seed, double loss) {
        return levelRun(name, 9, loss, {{"lr", 1}, {"seed", seed}, {"out", name}});
    };
    const std::vector runs{seeded("a", 1, 1), seeded("b", 2, 4), seeded("c", 2, 4), seeded("d", 3, 4)};
    const ViewSettings view{.runs = {.groupBy = "lr"}, .table = {{"last:loss"}}};
    QCOMPARE(rowTextOf(TableAnswer(questionAbout(runs, view)), 0),
             "1|lr = 1|1|3 of 4|3.0 ± 1.7|3.0 ± 1.7|c: it has the same config, seed and value as b");
    const RankAnswer ranked = RankAnswer::of(runs, view).value();
    QCOMPARE(ranked.sweep.groups.at(0).mean(), 3.0);
    QCOMPARE(ranked.warnings.at(0), "c is not ranked: it has the same config, seed and value as b");
    QCOMPARE(ResultsAnswer::of(runs, view, {})->results.rows.at(0).cells.at(0).count, 3U);
    QCOMPARE(RankAnswer::of(runs, {})->sweep.ranking.runs.size(), 3U);

    // A repeat in another group, one with a random seed and one with another value all count.
    QCOMPARE(RankAnswer::of(runs, {.runs = {.groupBy = "out"}})->sweep.groups.size(), 4U);
    const std::vector others{seeded("a", nullptr, 1), seeded("b", nullptr, 1), seeded("c", 1, 2), seeded("d", 1, 3)};
    QVERIFY(RankAnswer::of(others, view)->sweep.ranking.leftOut.empty());
}

void TableAnswerTest::ranksOnlyTheSectionsWithATickedRun()
{
    std::vector<Subject> runs;
    for (int number = 0; number < 50; ++number) {
        runs.push_back(changedRun(levelRun("r" + std::to_string(number), 9, number), [&](Run& run) {
            const auto details = std::make_shared<RunDetails>(*run.details);
            details->project = number < 30 ? "vision" : "speech";
            run.details = details;
        }));
    }
    RunChoices choices;
    QCOMPARE(questionAbout(runs, {}, {}, {}, choices).entries.size(), 50U);
    choices.set(runs[40].run->id, {.ticked = true});
    const TableAnswer table(questionAbout(runs, {}, {}, {}, choices));
    QCOMPARE(table.rows.size(), 20U);
    QVERIFY(table.heading.starts_with("Only the sections with a ticked run, without 30 other runs. By loss"));
    choices.set(runs[0].run->id, {.ticked = true});
    QCOMPARE(questionAbout(runs, {}, {}, {}, choices).entries.size(), 50U);
}

void TableAnswerTest::theVerdictUsesTheNamesOfTheRows()
{
    const TableAnswer table(questionAbout({levelRun("version_0", 9, 1, {{"lr", 1}, {"seed", 1}}),
                                           levelRun("version_1", 9, 2, {{"lr", 2}, {"seed", 1}}),
                                           levelRun("version_2", 9, 9, {{"lr", 1}, {"seed", 2}})},
                                          {}));
    QVERIFY(table.cautions.at(0).starts_with("Too close to call: lr=1 seed=1 and lr=2 seed=1 differ"));
    QCOMPARE(table.cell(0, TableAnswer::nameColumn).text, "lr=1 seed=1");
}

void TableAnswerTest::aColumnHasTheDigitsOfItsCopy()
{
    const ViewSettings view{.runs = {.groupBy = "lr"}};
    const TableAnswer table(
        questionAbout({levelRun("a", 9, 0.7573, {{"lr", 1}}), levelRun("b", 9, 0.7743, {{"lr", 1}}),
                       levelRun("c", 9, 0.76419, {{"lr", 2}}), levelRun("d", 9, 0.78965, {{"lr", 2}})},
                      view));
    QCOMPARE(table.cell(0, 4).text, "0.766 ± 0.012");
    QCOMPARE(table.cell(1, 4).text, "0.777 ± 0.018");
    QVERIFY(copyOf(table, view, ResultTable::Format::Text).contains("0.777 ± 0.018"));
}

void TableAnswerTest::sortsBlanksLastInBothDirections()
{
    const TableAnswer table(questionAbout({levelRun("a", 9, 1, {{"other", 1}}), levelRun("b", 9, 2, {{"size", 10}}),
                                           levelRun("c", 9, 3, {{"size", "auto"}}), levelRun("d", 9, 4, {{"size", 9}})},
                                          {}));
    using Order = std::vector<std::size_t>;
    QCOMPARE(table.order({.sortBy = "config:size"}), (Order{3, 1, 2, 0}));
    QCOMPARE(table.order({.sortBy = "config:size", .sortsDescending = true}), (Order{1, 3, 2, 0}));
    QCOMPARE(table.order({.sortBy = "config:absent", .sortsDescending = true}), (Order{0, 1, 2, 3}));
}

void TableAnswerTest::showsProvenance()
{
    Run run = *levelRun("a", 9, 1).run;
    RunDetails details = *run.details;
    details.project = "vision";
    editLaunch(details, [](Provenance& launch) {
        launch.started = 1773576000;
        launch.ended = 1773576200;
        launch.command = {"python", "t.py"};
        launch.host = "node17";
        launch.commit = "3fa2c1e0";
    });
    run.details = std::make_shared<const RunDetails>(details);
    const TableAnswer table(
        questionAbout({Subject::of(std::make_shared<const Run>(run))},
                      {.table = {{"run:duration", "run:project", "run:host", "run:commit", "run:command"}}}));
    QCOMPARE(headingsOf(table), "Rank|Run|loss|Duration|Project|Host|Commit|Command|State|Started");
    QVERIFY(rowTextOf(table, 0).startsWith("1|a|1|3m 20s|vision|node17|3fa2c1e|python t.py|finished|2026-03-1"));
}

void TableAnswerTest::offersColumnsByWords()
{
    const TableAnswer table(questionAbout({levelRun("a", 9, 1, {{"loss_weight", 1}})}, {}));
    const auto offered = [&](std::string_view words, std::size_t most) {
        return QString::fromStdString(joined(transformed(table.choices(words, most), &TableColumn::id), " "));
    };
    QCOMPARE(offered("LOSS", 9), "last:loss best:loss cursor:loss config:loss_weight");
    QCOMPARE(offered("best loss", 9), "best:loss");
    QCOMPARE(offered("comm", 9), "run:commit run:command");
    QCOMPARE(offered("", 2), "run:state run:started");
}

void TableAnswerTest::followsTheCursorOnlyIfAColumnShowsIt()
{
    const std::vector runs{Subject::of(MadeRun("a", Json::object()).add("loss", 1, 9, times(2)).snapshot())};
    QVERIFY(questionAbout(runs, {}, 3).hasSameAnswerAs(questionAbout(runs, {.table = {.sortBy = "run:name"}}, 4)));
    const ViewSettings view{.table = {{"cursor:loss"}}};
    QVERIFY(!questionAbout(runs, view, 3).hasSameAnswerAs(questionAbout(runs, view, 4)));
    QCOMPARE(TableAnswer(questionAbout(runs, view, 3)).cell(0, 3).text, "6");
}

void TableAnswerTest::onlyNewPointsWaitForTheNextRanking()
{
    MadeRun live("live");
    live.state = RunState::Live;
    std::vector runs{Subject::of(live.add("loss", 1, 9, constant(1)).snapshot())};
    while (runs.size() < 200)
        runs.push_back(levelRun(std::to_string(runs.size()), 9, 2));
    TableCache cache;
    const auto first = cache.answer(questionAbout(runs, {}), 0);
    QVERIFY(cache.answer(questionAbout(runs, {}), 0.01) == first && !cache.isBehind());

    runs[0] = Subject::of(live.add("loss", 10, 10, constant(1)).snapshot());
    QVERIFY(cache.answer(questionAbout(runs, {}), 0.09) == first && cache.isBehind());
    const auto second = cache.answer(questionAbout(runs, {}), 0.11);
    QVERIFY(second != first && !cache.isBehind());

    live.state = RunState::Finished;
    runs[0] = Subject::of(live.snapshot());
    const auto third = cache.answer(questionAbout(runs, {}), 0.11);
    QVERIFY(third != second && !cache.isBehind());
    QVERIFY(cache.answer(questionAbout(runs, {.table = {{"best:loss"}}}), 0.11) != third && !cache.isBehind());
}

void TableAnswerTest::anEarlierTableMetricKeepsItsThreeColumns()
{
    for (const std::string version : {"1", "2", "3"}) {
        Workspace frozen =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-" + version + ".stepwatch.json").value();
        QVERIFY(headingsOf(TableAnswer(questionAbout({levelRun("a", 9, 1)}, {.table = frozen.view.table})))
                    .contains("|loss, last|loss, best|loss, at crosshair|"));
        edits::showColumn("run:state", false).apply(frozen.view);
        edits::sortTable("best:loss", true).apply(frozen.view);
        const ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json"))->view.table == frozen.view.table);
    }
}

STEPWATCH_TEST(TableAnswerTest)
#include "table_answer_test.moc"
