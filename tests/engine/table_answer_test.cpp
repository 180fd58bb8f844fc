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
                            std::optional<double> cursor = {})
{
    RunSnapshots snapshots;
    for (const Subject& subject : subjects)
        snapshots[subject.run->id] = subject.run;
    RunList list;
    list.update(snapshots);
    list.show(view, {}, {}, nullptr);
    return TableQuestion::of(list, view, cursor);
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
    QCOMPARE(headingsOf(table), "Rank|Run|loss|State|Step|lr|a_seed");
    QCOMPARE(rowTextOf(table, 0), "1|b|1|finished|100|2|2");
    QCOMPARE(rowTextOf(table, 2), "–|c|it reached only 10, less than half as far as the median run|finished|10|2|3");
    QVERIFY(table.heading.starts_with("By loss, the mean of the last 10 points at step 100."));
    QCOMPARE(table.cautions.back(), "1 run not ranked.");

    for (const ViewEdit& edit : {edits::showColumn("config:depth", true), edits::showColumn("best:loss", true),
                                 edits::showColumn("run:state", false), edits::showColumn("run:unknown", true)})
        edit.apply(view);
    QCOMPARE(headingsOf(TableAnswer(questionAbout(runs, view))), "Rank|Run|loss|loss, best|depth|Step|lr|a_seed");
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
            QCOMPARE(table.cell(row, table.isGrouped ? 3 : 2).number.value(),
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
    QCOMPARE(headingsOf(TableAnswer(questionAbout(runs, view))), "Rank|Group|Runs|loss|Step|lr");
    view.table.added = {"last:loss", "config:seed"};
    const TableAnswer table(questionAbout(runs, view));
    QCOMPARE(rowTextOf(table, 0),
             "1|lr = 1|3|2 ± 1.4; 1 more run not ranked|1 short; the rest 2 ± 1.4|varies|10 to 100|1");
    QVERIFY(rowTextOf(table, 1).startsWith("–|lr = 0|1|it reached only 5"));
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
    QCOMPARE(headingsOf(table), "Rank|Run|loss|Duration|Project|Host|Commit|Command|State|Step|Started");
    QVERIFY(rowTextOf(table, 0).startsWith("1|a|1|3m 20s|vision|node17|3fa2c1e|python t.py|finished|9|2026-03-1"));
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
    QCOMPARE(offered("", 2), "run:state run:step");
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
