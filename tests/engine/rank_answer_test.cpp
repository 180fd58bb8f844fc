#include "stepwatch/engine/answers/rank_request.h"
#include "stepwatch/engine/answers/sweep_answer.h"
#include "stepwatch/workspace/workspace.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class RankAnswerTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhichWayIsBetterAndWhy();
    void oneEarlyDeathSetsNoBudget();
    void aDivergedIncidentCountsFromItsStep();
    void ranksClosingScoresAndFinalValuesAsTheyStand();
    void aGroupAccountsForEveryMember();
    void groupsByWhatInitWasGiven();
    void warnsWherePooledRunsMayDiffer();
    void aBrushChangesNoVerdict();
    void optionsOverrideAViewsRule();
    void theEndAsABudgetIsKept();
    void theCommandAndTheReportGiveTheAnswer();
};

namespace {

Subject flatRun(const std::string& name, Step length, double loss, const Json& config = Json::object(),
                RunState state = RunState::Finished)
{
    MadeRun run(name, config);
    run.state = state;
    return Subject::of(run.add("loss", 1, length, constant(loss)).snapshot());
}

Subject edited(const Subject& subject, const std::function<void(Run&, RunDetails&)>& edit)
{
    Run run = *subject.run;
    RunDetails details = *run.details;
    edit(run, details);
    run.details = std::make_shared<const RunDetails>(details);
    return Subject::of(std::make_shared<const Run>(run));
}

RankAnswer rankedBy(const std::vector<Subject>& subjects, const RankRequest& request)
{
    ViewSettings view;
    return request.applyTo(view).and_then([&] { return RankAnswer::of(subjects, view); }).value();
}

std::string orderOf(const RankAnswer& answer)
{
    std::vector<std::string> names;
    for (const RankedRun& ranked : answer.sweep.ranking.runs)
        names.push_back(ranked.run->name);
    return joined(names, " ");
}

} // namespace

void RankAnswerTest::saysWhichWayIsBetterAndWhy()
{
    const auto verdict = [](const std::string& metric, double slope, std::optional<Better> written = {},
                            std::optional<bool> chosen = {}) {
        std::vector<Subject> subjects;
        for (const double level : {1.0, 2.0}) {
            MadeRun made(level == 1 ? "low" : "high");
            made.add(metric, 1, 20, [=](Step step) { return level + slope * static_cast<double>(step); });
            subjects.push_back(edited(Subject::of(made.snapshot()), [&](Run& run, RunDetails&) {
                MetricHistory own = *run.metrics.front();
                own.better = written;
                run.metrics = {sealed(own)};
            }));
        }
        const Json json = rankedBy(subjects, {metric, chosen}).json();
        return json["runs"][0].value("name", "") + " " + json.value("better", "") + " " + json.value("better_from", "");
    };
    QCOMPARE(verdict("eval/accuracy", -0.01), "high higher name");
    QCOMPARE(verdict("val/mIoU", 0), "high higher name");
    QCOMPARE(verdict("val/mape", 0.01), "low lower name");
    QCOMPARE(verdict("zork", 0.01), "high higher trend");
    QCOMPARE(verdict("zork", -0.01), "low lower trend");
    QCOMPARE(verdict("zork", 0), "low lower default");
    QCOMPARE(verdict("eval/accuracy", 0.01, Better::Lower), "low lower writer");
    QCOMPARE(verdict("eval/accuracy", 0.01, Better::Higher, false), "low lower user");
}

void RankAnswerTest::oneEarlyDeathSetsNoBudget()
{
    const std::vector subjects{
        flatRun("a", 150, 3),           flatRun("b", 140, 2),
        flatRun("c", 150, 4),           flatRun("crashed", 100, 1, Json::object(), RunState::Crashed),
        flatRun("nan", 90, notANumber), flatRun("short", 25, 0.5)};
    const RankAnswer answer = rankedBy(subjects, {});
    QCOMPARE(answer.heading(),
             "By loss, the mean of the last 14 points at step 140. Lower is better, going by the metric's name.");
    QCOMPARE(orderOf(answer), "b a c");
    QCOMPARE(
        joined(answer.warnings, "; "),
        "crashed is not ranked: it crashed, and reached only 100; nan is not ranked: it diverged, and reached only "
        "90; short is not ranked: it reached only 25, less than half as far as the median run");

    const RankAnswer atEnd = rankedBy(subjects, {.at = "end"});
    QCOMPARE(orderOf(atEnd), "short crashed b a c nan");
    QVERIFY(atEnd.json()["at"] == "end" && atEnd.json()["last"] == 14);
    QCOMPARE(rankedBy({subjects[3], subjects[4]}, {}).sweep.ranking.at, 90.0);
    QCOMPARE(rankedBy({flatRun("long", 5000, 1)}, {}).sweep.ranking.last, 100U);
}

void RankAnswerTest::aDivergedIncidentCountsFromItsStep()
{
    const auto withIncident = [](bool isAbandoned) {
        const Incident incident{.kind = Incident::Kind::Diverged, .step = 60, .abandoned = isAbandoned};
        return std::vector{flatRun("a", 100, 2), edited(flatRun("b", 100, 1), [&](Run& run, RunDetails&) {
                               run.incidents = std::make_shared<const std::vector<Incident>>(1, incident);
                           })};
    };
    QCOMPARE(orderOf(rankedBy(withIncident(false), {})), "a b");
    QCOMPARE(orderOf(rankedBy(withIncident(true), {})), "b a");
    const RankAnswer early = rankedBy(withIncident(false), {.at = "50"});
    QCOMPARE(orderOf(early), "b a");
    QCOMPARE(early.rows(0).rows.at(0).second.back(), "diverged later");
}

void RankAnswerTest::ranksClosingScoresAndFinalValuesAsTheyStand()
{
    std::vector<Subject> subjects;
    for (const auto& [length, score] : {std::pair(5, 0.5), {90, 0.9}, {70, 0.7}}) {
        MadeRun run(std::to_string(length));
        run.add("loss", 1, length, constant(1)).add("test/acc", length, length, constant(score));
        subjects.push_back(edited(Subject::of(run.snapshot()), [best = 1 - score](Run&, RunDetails& details) {
            details.finalValues = {{"best_f1", best}};
        }));
    }
    QCOMPARE(orderOf(rankedBy(subjects, {"test/acc"})), "90 70 5");
    QCOMPARE(orderOf(rankedBy(subjects, {.metric = "best_f1", .at = "80"})), "5 70 90");
    QVERIFY(checkRankable(subjects, {.runs = {.ranking = {"best_f1"}}}));
    QVERIFY(contains(checkRankable(subjects, {.runs = {.ranking = {"best_f"}}}).error().message, "'best_f1'?"));
}

void RankAnswerTest::aGroupAccountsForEveryMember()
{
    const std::vector subjects{flatRun("a1", 100, 1, {{"lr", 1}}), flatRun("a2", 20, notANumber, {{"lr", 1}}),
                               flatRun("b1", 100, 2, {{"lr", 2}}), flatRun("b2", 20, 9, {{"lr", 2}}),
                               flatRun("c1", 100, 3, {{"lr", 3}})};
    const RankAnswer answer = rankedBy(subjects, {.groupBy = "lr"});
    const Json groups = answer.json().at("groups");
    QVERIFY(groups.at(0).at("mean") == 2 && groups[0].at("left_out") == Json::array({"b2"}));
    QVERIFY(groups.at(1).at("std").is_null());
    QVERIFY(groups.at(2).at("diverged") == Json::array({"a2"}));
    QCOMPARE(answer.rows(0).rows.at(0).second.back(), "1 more run not ranked");
}

void RankAnswerTest::groupsByWhatInitWasGiven()
{
    std::vector<Subject> subjects;
    for (const char* const name : {"base1", "base2", "wide1"})
        subjects.push_back(
            edited(flatRun(name, 10, 1), [&](Run&, RunDetails& details) { details.group = std::string(name, 4); }));
    const RankAnswer answer = rankedBy(subjects, {.groupBy = "group"});
    QCOMPARE(answer.sweep.groups.size(), 2U);
    QCOMPARE(answer.sweep.groups[0].group.label, "group = base");
}

void RankAnswerTest::warnsWherePooledRunsMayDiffer()
{
    const auto warningFor = [](const std::vector<Json>& configs) {
        std::vector<Subject> subjects;
        for (const Json& config : configs)
            subjects.push_back(flatRun("r" + std::to_string(subjects.size()), 10, 1, config));
        return rankedBy(subjects, {.groupBy = std::string(allButTheSeed)}).json().value("grouping_warning", "");
    };
    QVERIFY(contains(warningFor({{{"seed", 1}}, {{"seed", 2}}, {{"seed", 1}}}), "r0 and r2, though no seed tells"));
    QVERIFY(contains(warningFor({{{"seed", 1}, {"lr", 1}}, {{"seed", 1}}, {{"seed", 2}}}), "r2 has no 'lr'"));
    QVERIFY(contains(warningFor({Json::object(), Json::object()}), "pools r0 and r1"));
    QCOMPARE(warningFor({{{"seed", 1}, {"lr", 1}}, {{"seed", 2}, {"lr", 1}}, {{"seed", 1}, {"lr", 2}}}), "");
}

void RankAnswerTest::aBrushChangesNoVerdict()
{
    const std::vector subjects{flatRun("a", 80, 1, {{"lr", 1}}), flatRun("b", 100, 2, {{"lr", 2}})};
    const ViewSettings view{.runs = {.brushes = {{"lr", std::pair(2.0, 2.0)}}}};
    const RankAnswer answer = RankAnswer::of(subjects, view, true).value();
    QVERIFY(orderOf(answer) == "b" && answer.sweep.ranking.at == 80);
    QCOMPARE(SweepAnswer::of(subjects, view.runs, {}, nullptr).value().json().dump(), answer.json().dump());
}

void RankAnswerTest::optionsOverrideAViewsRule()
{
    const RankRule kept{.metric = "acc", .highestFirst = false, .at = 500, .takesBest = true};
    const auto ruleAfter = [&](const RankRequest& request) {
        ViewSettings view{.runs = {.ranking = kept}};
        return request.applyTo(view).map([&] { return view.runs.ranking; });
    };
    QVERIFY(ruleAfter({}) == kept && ruleAfter({.metric = "acc", .axis = "step"}) == kept);
    QVERIFY((ruleAfter({.metric = "loss", .last = 5}) == RankRule{.metric = "loss", .at = 500, .last = 5}));
    QVERIFY(!ruleAfter({.axis = "elapsed"})->at);
    QVERIFY(ruleAfter({.at = "30m", .axis = "elapsed"})->at == 1800 && ruleAfter({.at = "30m"})->at == 3e7);
    QVERIFY(ruleAfter({.at = "1h 30m", .axis = "elapsed"})->at == 5400 && ruleAfter({.at = "1,000"})->at == 1000);
    QVERIFY(contains(ruleAfter({.at = "1h"}).error().message, "the axis is not the elapsed time"));
}

void RankAnswerTest::theEndAsABudgetIsKept()
{
    const Workspace frozen =
        loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-4-rank-at-end.stepwatch.json").value();
    QVERIFY(frozen.view.runs.ranking.at == eachRunsEnd);
    const ScratchFolder folder;
    QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
    QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
}

void RankAnswerTest::theCommandAndTheReportGiveTheAnswer()
{
    const ScratchFolder folder;
    const std::vector<Subject> subjects = plantedSweep(1);
    writeRuns(folder, "sweep", subjects);
    const std::vector<std::pair<std::vector<std::string>, RankRequest>> cases{
        {{}, {}},
        {{"--max", "--at", "100", "--last", "3"}, {.highestFirst = true, .at = "100", .last = 3}},
        {{"--min", "--at", "end", "--best"}, {.highestFirst = false, .at = "end", .takesBest = true}}};
    for (const auto& [options, request] : cases) {
        const auto outputOf = [&, &given = options](std::vector<std::string> words) {
            words.insert(words.end(), given.begin(), given.end());
            return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words).output;
        };
        const RankAnswer answer = rankedBy(subjects, request);
        const Json printed = Json::parse(outputOf({"rank", folder.path("sweep"), "--json"}));
        for (const char* const key : {"at", "last", "better", "better_from"})
            QVERIFY2(printed.at(key) == answer.json().at(key), key);
        QVERIFY(printed["runs"][0]["name"] == answer.json()["runs"][0]["name"]);
        QVERIFY(contains(outputOf({"rank", folder.path("sweep")}), answer.heading()));
        outputOf({"report", folder.path("sweep"), "-o", folder.path("r.html")});
        const std::string page = folder.read("r.html");
        const auto winner = answer.rows(0).rows.at(0).second;
        QVERIFY(contains(page, "1</td><td>" + winner[1] + "</td><td>" + winner[2] + "</td>"));
    }
}

STEPWATCH_TEST(RankAnswerTest)
#include "rank_answer_test.moc"
