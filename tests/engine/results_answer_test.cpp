#include "stepwatch/engine/answers/escaped_text.h"
#include "stepwatch/engine/answers/results_answer.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class ResultsAnswerTest : public QObject {
    Q_OBJECT

private slots:
    void writesFourFormats();
    void agreesWithRank();
    void marksOnlyAClearBest_data();
    void marksOnlyAClearBest();
    void accountsForEveryRun();
    void aChosenDirectionHoldsForTheRankedMetricAlone();
    void leadsWithTheKeysThatTellRunsApart();
    void warnsOfRowsThatMixSettings();
    void roundsToTheNoise_data();
    void roundsToTheNoise();
    void usersTextStaysText();
    void findsMetricsByNameOrGlob();
};

namespace {

using TableFormat = ResultsAnswer::Format;

/// A setting for each list, with a seed for each of its losses. The accuracy is an eighth of the loss.
std::vector<Subject> seededRuns(const std::vector<std::vector<double>>& losses)
{
    std::vector<Subject> subjects;
    for (std::size_t setting = 0; setting < losses.size(); ++setting) {
        for (std::size_t seed = 0; seed < losses[setting].size(); ++seed) {
            MadeRun run(fmt::format("w{}s{}", setting, seed), {{"model", {{"width", setting}}}, {"seed", seed}});
            run.add("loss", 1, 10, constant(losses[setting][seed]));
            subjects.push_back(Subject::of(run.add("acc", 1, 10, constant(losses[setting][seed] / 8)).snapshot()));
        }
    }
    return subjects;
}

ResultsAnswer resultsOf(const std::vector<Subject>& subjects, const std::string& groupBy,
                        const std::vector<std::string>& metrics = {"loss"})
{
    ViewSettings view;
    view.runs.groupBy = groupBy;
    view.runs.ranking.metric = metrics.front();
    return ResultsAnswer::of(subjects, view, metrics).value();
}

/// What comes before the notes.
std::string bodyOf(const std::string& text)
{
    return text.substr(0, text.find("\n\n"));
}

} // namespace

void ResultsAnswerTest::writesFourFormats()
{
    const ResultsAnswer answer = resultsOf(seededRuns({{4, 4.25, 4.5}, {2, 2.5, 3}}), "width", {"loss", "acc"});
    QCOMPARE(answer.write(TableFormat::Text),
             "width  n  loss ↓         acc ↑\n"
             "1      3  2.50 ± 0.50 *  0.312 ± 0.062\n"
             "0      3  4.25 ± 0.25    0.531 ± 0.031 *\n\n"
             "By loss at step 10. Lower is better, going by the metric's name.\n"
             "By acc at step 10. Higher is better, going by the metric's name.\n"
             "Values are the mean ± the sample standard deviation of n runs.\n"
             "The best is marked where it leads the second by at least the spread of the seeds.\n");
    QCOMPARE(answer.write(TableFormat::Csv), "model.width,loss_mean,loss_std,loss_n,acc_mean,acc_std,acc_n,remarks\n"
                                             "1,2.5,0.5,3,0.3125,0.0625,3,\n0,4.25,0.25,3,0.53125,0.03125,3,\n");
    QCOMPARE(bodyOf(answer.write(TableFormat::Markdown)), "| width | n | loss ↓ | acc ↑ |\n"
                                                          "| --- | ---: | ---: | ---: |\n"
                                                          "| 1 | 3 | **2.50 ± 0.50** | 0.312 ± 0.062 |\n"
                                                          "| 0 | 3 | 4.25 ± 0.25 | **0.531 ± 0.031** |");
    QVERIFY(contains(answer.write(TableFormat::Latex),
                     "\\midrule\n1 & 3 & \\textbf{2.50 $\\pm$ 0.50} & 0.312 $\\pm$ 0.062 \\\\\n"));
    QCOMPARE(answer.json()["rows"][0].dump(),
             R"({"keys":{"model.width":1},"runs":["w1s0","w1s1","w1s2"],"values":{)"
             R"("loss":{"mean":2.5,"std":0.5,"n":3,"diverged":0,"best":true},)"
             R"("acc":{"mean":0.3125,"std":0.0625,"n":3,"diverged":0,"best":false}}})");
}

void ResultsAnswerTest::agreesWithRank()
{
    const std::vector<Subject> subjects = plantedSweep(1);
    ViewSettings view;
    view.runs.groupBy = allButTheSeed;
    const std::vector<RankedGroup> groups = RankAnswer::of(subjects, view)->sweep.groups;
    const ResultsAnswer answer = ResultsAnswer::of(subjects, view, {}).value();
    QCOMPARE(answer.results.rows.size(), groups.size());
    for (std::size_t row = 0; row < groups.size(); ++row) {
        QCOMPARE(answer.groups[row].label, groups[row].group.label);
        QVERIFY(sameValue(answer.results.rows[row].cells.at(0).value, groups[row].mean()));
    }
    QVERIFY(ResultsAnswer::of({}, view, {})->results.rows.empty());
}

void ResultsAnswerTest::marksOnlyAClearBest_data()
{
    using Losses = std::vector<std::vector<double>>;
    QTest::addColumn<Losses>("losses");
    QTest::addColumn<QString>("groupBy");
    QTest::addColumn<bool>("isBold");
    QTest::addColumn<QString>("why");
    QTest::newRow("a clear lead") << Losses{{1, 1.1}, {2, 2.1}} << "width" << true << "";
    QTest::newRow("a close call") << Losses{{1, 2}, {1.1, 2.1}} << "width" << false << "Too close to call";
    QTest::newRow("a tie with no spread") << Losses{{1, 1}, {1, 1}} << "width" << false << "are equal";
    QTest::newRow("groups of one") << Losses{{1}, {2}} << "width" << false << "the noise is unknown";
    QTest::newRow("one row") << Losses{{1, 2}} << "width" << false << "";
    QTest::newRow("single runs") << Losses{{1}, {2}} << "" << false << "the noise is unknown";
    QTest::newRow("single runs beside repeats") << Losses{{1}, {2, 2.1}} << "" << true << "";
    QTest::newRow("a run within the repeats' spread") << Losses{{1.9}, {2, 3}} << "" << false << "Too close to call";
    QTest::newRow("a lucky seed of a poor setting") << Losses{{1, 5}, {2, 2.1}, {2.5, 2.6}} << "" << false << "lucky";
    QTest::newRow("a lucky seed") << Losses{{1, 2}, {5, 5.1}} << "" << false << "differ only in their seeds";
}

void ResultsAnswerTest::marksOnlyAClearBest()
{
    QFETCH(std::vector<std::vector<double>>, losses);
    QFETCH(QString, groupBy);
    QFETCH(QString, why);
    const ResultsAnswer answer = resultsOf(seededRuns(losses), groupBy.toStdString());
    QTEST(answer.results.rows.at(0).cells.at(0).isBold, "isBold");
    QCOMPARE(answer.warnings.size(), why.isEmpty() ? 0U : 1U);
    QVERIFY(contains(joined(answer.warnings, ""), why.toStdString()));
}

void ResultsAnswerTest::accountsForEveryRun()
{
    std::vector<Subject> subjects = seededRuns({{2, 3}, {1, notANumber}});
    const auto add = [&](const std::string& name, int width, Step length) {
        MadeRun run(name, {{"model", {{"width", width}}}, {"seed", 9}});
        subjects.push_back(Subject::of(run.add("loss", 1, length, constant(4)).snapshot()));
    };
    add("no-acc", 0, 10);
    add("short", 2, 2);
    const ResultsAnswer answer = resultsOf(subjects, "width", {"loss", "acc"});
    QCOMPARE(bodyOf(answer.write(TableFormat::Text)), "width  n  loss ↓           acc ↑\n"
                                                      "0      3  3.0 ± 1.0        0.312 ± 0.088 (n = 2)\n"
                                                      "1      2  1 of 2 diverged  1 of 2 diverged\n"
                                                      "2      0  –                –");
    for (const TableFormat format : {TableFormat::Text, TableFormat::Csv, TableFormat::Markdown, TableFormat::Latex}) {
        for (const char* const remark : {"Left out of acc: no-acc, as it logged none.", "the others' mean is 1.",
                                         "Left out of loss: short, as it reached only 2"})
            QVERIFY2(contains(answer.write(format), remark), remark);
    }
    QCOMPARE(answer.json()["left_out"].size(), 3U);
    QVERIFY(answer.json()["rows"][2]["values"]["loss"]["mean"].is_null());
    QVERIFY(
        bodyOf(resultsOf(subjects, "").write(TableFormat::Text)).ends_with("w1s1    diverged\n2      9     short   –"));
}

void ResultsAnswerTest::aChosenDirectionHoldsForTheRankedMetricAlone()
{
    ViewSettings view;
    view.runs.ranking = {"acc", false};
    const ResultTable table =
        ResultsAnswer::of(seededRuns({{2}, {1}}), view, std::vector<std::string>{"acc"}).value().results;
    QVERIFY(!table.columns.at(0).isHigherBetter && table.rows.at(0).labels.back() == "w1s0");
    view.runs.ranking = {"loss", false};
    QVERIFY(ResultsAnswer::of(seededRuns({{2}, {1}}), view, std::vector<std::string>{"acc"})
                ->results.columns.at(0)
                .isHigherBetter);
}

void ResultsAnswerTest::leadsWithTheKeysThatTellRunsApart()
{
    QCOMPARE(joined(resultsOf(plantedSweep(1), "").results.keys, " "), "optim.lr width seed run");
    std::vector<Subject> subjects;
    for (int run = 0; run < 4; ++run) {
        Json config{{"z", run % 2}};
        for (const char* const key : {"a", "b", "c", "d", "e", "f"})
            config[key] = run / 2;
        subjects.push_back(Subject::of(MadeRun(std::to_string(run), config).add("loss", 1, 2, times(1)).snapshot()));
    }
    QCOMPARE(joined(resultsOf(subjects, "").results.keys, " "), "a z run");
}

void ResultsAnswerTest::warnsOfRowsThatMixSettings()
{
    QCOMPARE(resultsOf(plantedSweep(1), "lr").warnings.at(0),
             "The runs of one row differ in width, so its deviation is not that of seeds alone.");
}

void ResultsAnswerTest::roundsToTheNoise_data()
{
    using Cells = std::vector<ResultTable::Cell>;
    QTest::addColumn<Cells>("cells");
    QTest::addColumn<QString>("expected");
    const double none = notANumber;
    QTest::newRow("two digits of the deviation")
        << Cells{{2.34567, 0.0123}, {2.5, 0.02}} << "2.346 ± 0.012;2.500 ± 0.020";
    QTest::newRow("large returns") << Cells{{4321.9, 250.4}, {-80.2, 31}} << "4322 ± 250;-80 ± 31";
    QTest::newRow("four digits with no deviation") << Cells{{2.34567, none}, {0.5, none}} << "2.3457;0.5000";
    QTest::newRow("whole numbers") << Cells{{1200, none}, {5, none}, {0, none}} << "1200;5;0";
    QTest::newRow("small ones") << Cells{{1.234e-5, 4e-7}} << "1.234e-5 ± 0.040e-5";
    QTest::newRow("a blow-up") << Cells{{2.5, none}, {3.21e12, none}} << "2.500;3.210e12";
    QTest::newRow("one far below") << Cells{{2e-6, none}, {2.5, none}, {3.5, none}} << "2.000e-6;2.500;3.500";
    QTest::newRow("rounding error is no noise") << Cells{{2.5, 4e-16}} << "2.50000 ± 0.00000";
    QTest::newRow("no negative zero") << Cells{{-0.0001, 0.5}} << "0.00 ± 0.50";
    QTest::newRow("a lead shows") << Cells{{.value = 2.5001, .isBold = true}, {2.5004, none}} << "2.5001 *;2.5004";
}

void ResultsAnswerTest::roundsToTheNoise()
{
    QFETCH(std::vector<ResultTable::Cell>, cells);
    ResultTable table{.columns = {{"x"}}};
    for (ResultTable::Cell cell : cells) {
        cell.count = 1;
        table.rows.push_back({{}, {cell}});
    }
    QTEST(QString::fromStdString(bodyOf(table.write(TableFormat::Text))).section('\n', 1).replace('\n', ';'),
          "expected");
}

void ResultsAnswerTest::usersTextStaysText()
{
    QCOMPARE(markdownText("a|b\n<i>&amp; [x](y) *z* _u_ val_loss `c` $m$ \\"),
             R"(a\|b &lt;i&gt;&amp;amp; \[x\](y) \*z\* \_u\_ val_loss \`c\` \$m\$ \\)");
    QCOMPARE(markdownText("https://a.invalid www.a.invalid me@a.invalid @me pass@k mAP@0.5"),
             R"(https\://a.invalid www\.a.invalid me@&#8288;a.invalid @&#8288;me pass@k mAP@0.5)");
    QCOMPARE(latexText("[a]*--é β 中\n"), R"({[}a]{*}-\/-é $\beta$ \codepoint{4E2D} )");
    QCOMPARE(csvLabel("=1+1") + csvLabel("-0.5") + csvLabel("-1+x,y"), "'=1+1-0.5\"'-1+x,y\"");

    const std::string odd = "\x1b[2J\a\r\xC2\x9B";
    const std::vector subjects{Subject::of(MadeRun("a" + odd, {{odd, odd}}).add(odd, 1, 2, times(1)).snapshot()),
                               Subject::of(MadeRun("b" + odd, {{odd, 1}}).add("x", 1, 2, times(1)).snapshot())};
    for (const TableFormat format : {TableFormat::Text, TableFormat::Csv, TableFormat::Markdown, TableFormat::Latex})
        QVERIFY(!containsAny(resultsOf(subjects, "", {odd}).write(format), {"\x1b", "\a", "\r", "\xC2\x9B"}));
}

void ResultsAnswerTest::findsMetricsByNameOrGlob()
{
    const auto matching = [](const std::vector<std::string>& patterns) {
        const auto names = ResultsAnswer::metricsMatching(seededRuns({{1}}), patterns);
        return names ? joined(*names, " ") : names.error().message;
    };
    QCOMPARE(matching({"loss", "*"}), "loss acc");
    QCOMPARE(matching({"acc", "los"}), "no metric matches 'los'; did you mean 'loss'?");
}

STEPWATCH_TEST(ResultsAnswerTest)
#include "results_answer_test.moc"
