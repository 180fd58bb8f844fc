#include "stepwatch/engine/answers/check_answer.h"
#include "stepwatch/engine/loaded_request.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/files.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::vector<RunPtr> threeRuns()
{
    return {MadeRun("a", {{"seed", 1}}).add("loss", 1, 9, constant(1)).add("acc", 1, 9, constant(1)).snapshot(),
            MadeRun("b", {{"seed", 2}}).add("loss", 1, 9, constant(2)).snapshot(),
            MadeRun("c", {{"seed", 3}}).add("loss", 1, 9, constant(3)).snapshot()};
}

std::string outcomeOf(Request request)
{
    const LoadedRequest input = LoadedRequest::of(std::move(request), threeRuns());
    std::vector<std::string> parts = input.errors;
    std::ranges::transform(input.runs, std::back_inserter(parts), &Run::name);
    return joined(parts, " ");
}

Workspace filteredBy(const std::string& filter)
{
    return {.view = {.runs = {.filter = filter}}};
}

} // namespace

class RequestTest : public QObject {
    Q_OBJECT

private slots:

    void optionsNarrowWhatAWorkspaceLists()
    {
        COMPARE_TEXT(outcomeOf({.workspace = filteredBy("seed > 1")}), "b c");
        COMPARE_TEXT(outcomeOf({.filters = {"loss < 3"}, .workspace = filteredBy("seed > 1")}), "b");
        COMPARE_TEXT(outcomeOf({.runs = {"[ac]"}, .workspace = filteredBy("seed > 1")}), "c");
    }

    void aRunThatIsNamedBesideAWorkspaceIsNotDroppedInSilence()
    {
        const LoadedRequest input = LoadedRequest::of({.workspace = filteredBy("seed > 1")}, threeRuns());
        VERIFY_CONTAINS(input.warnings.at(0), "leave out a");
    }

    void aQuestionWithNoAnswerNamesItsPart()
    {
        VERIFY_CONTAINS(outcomeOf({.workspace = filteredBy("seed > 5")}), "no run passes the workspace's filter: ");
        COMPARE_TEXT(outcomeOf({.filters = {"seed = 1", "loss > 1"}}),
                     "--where 'loss > 1': it is true of no run that the filters before it keep");
        VERIFY_CONTAINS(outcomeOf({.derived = {{"x", "lsos + 1"}}, .filters = {"x > 1"}}), "--derive x: ");
        VERIFY_CONTAINS(outcomeOf({.runs = {"d"}}), "--run: no run matches 'd'");
    }

    void anAlertThatCanJudgeNoKeptRunIsNoAllClear()
    {
        VERIFY_CONTAINS(outcomeOf({.alerts = {{"low", "acc < 1"}}, .filters = {"seed > 1"}}),
                        "--alert low: no run has a value for it");
    }

    void aFaultOfTheWorkspacesOwnIsAWarningAndAnOptionReplacesIt()
    {
        const Workspace workspace{.view = {.alerts = {{"high", "lsos > 2"}}}};
        const LoadedRequest warned = LoadedRequest::of({.workspace = workspace}, threeRuns());
        QVERIFY(warned.runs.size() == 3 && warned.warnings.at(0).starts_with("the workspace's alert 'high': "));
        const LoadedRequest replaced =
            LoadedRequest::of({.alerts = {{"high", "loss > 2"}}, .workspace = workspace}, threeRuns());
        QVERIFY(replaced.warnings.empty());
        COMPARE_TEXT(CheckAnswer{replaced.runs}.json()["incidents"].at(0)["run"].get<std::string>(), "c");
    }

    void aDerivedLossHasIncidentsAndOtherDerivedMetricsHaveNone()
    {
        const Request request{.derived = {{"total_loss", "log(loss - 2)"}, {"other", "log(loss - 2)"}}};
        const std::vector<Incident> incidents = *LoadedRequest::of(request, threeRuns()).runs.at(0)->incidents;
        QVERIFY(!incidents.empty());
        for (const Incident& incident : incidents)
            COMPARE_TEXT(incident.metric, "total_loss");
    }

    void runsOfOneNameBelowTwoRootsAreToldApart()
    {
        const ScratchFolder folder;
        for (const std::string root : {"x", "y"})
            folder.write(root + "/a/log.csv", "step,loss\n1,2\n2,1\n");
        const LoadedRequest input =
            LoadedRequest::of({.paths = {folder.path("x"), folder.path("y")}, .filters = {"y/a"}});
        QCOMPARE(input.runs.size(), 1U);
        COMPARE_TEXT(input.runs[0]->name, "y/a");
    }
};

STEPWATCH_TEST(RequestTest)
#include "request_test.moc"
