#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/control/code_snippets.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

using namespace stepwatch;
using namespace stepwatch::testing;

class CaptureDraftTest : public QObject {
    Q_OBJECT

private slots:

    void readsStepsAsPeopleTypeThem()
    {
        QCOMPARE(parseStepList("1k, 100  500,100").value(), std::vector<Step>({100, 500, 1000}));
        QVERIFY(parseStepList("none").value().empty());
        for (const char* wrong : {"1,000", "1.5", "-3", "x"})
            QVERIFY2(!parseStepList(wrong), wrong);
        QCOMPARE(parseInterval("2.5k").value(), 2500);
        QVERIFY(!parseInterval(" ").value() && !parseInterval("0") && !parseInterval("ten"));
    }

    void anEditChangesOnlyWhatWasEdited()
    {
        const CapturePolicy own{.saveInterval = 500, .fixedSteps = {9}, .metricsToExclude = {"debug/*", "lr"}};
        const CapturePolicy shown{.metricsToExclude = {"lr"}};
        QVERIFY(withEdits(own, shown, shown) == own);
        const CapturePolicy typed{.fixedSteps = {3}, .historyInterval = 2, .metricsToExclude = {"gpu/*"}};
        const CapturePolicy expected{
            .saveInterval = 500, .fixedSteps = {3, 9}, .historyInterval = 2, .metricsToExclude = {"debug/*", "gpu/*"}};
        QVERIFY(withEdits(own, shown, typed) == expected);
        QVERIFY(withEdits(shown, shown, typed) == typed);
    }

    void aTickChangesOnlyWhatWasTicked()
    {
        const std::vector<std::string> names{"a/b/c", "a/b/d", "a/e", "loss[d=1]", "lossd", "x/*", "x/y"};
        const std::vector<std::string> paths{"a/", "a/b/", "a/b/c", "a/e", "loss[d=1]", "x/", "x/*"};
        QVERIFY(rc::check([&] {
            CapturePolicy policy = *rc::gen::element(CapturePolicy(), CapturePolicy{{{"*d*", "later/*"}}});
            for (int round = 0; round < 6; ++round) {
                const std::string path = *rc::gen::elementOf(paths);
                const bool on = *rc::gen::arbitrary<bool>();
                const CapturePolicy next = withCaptured(policy, path, on, names);
                for (const std::string& name : names) {
                    const bool meant = path.ends_with('/') ? name.starts_with(path) : name == path;
                    RC_ASSERT(next.captures(name) == (meant ? on : policy.captures(name)));
                }
                policy = next;
            }
        }));
    }

    void untickingKeepsTheMetricsThatComeLater()
    {
        const std::vector<std::string> names{"debug/a", "debug/b", "train/loss"};
        const CapturePolicy unticked = withCaptured({}, "debug/", false, names);
        QCOMPARE(unticked, CapturePolicy{.metricsToExclude = {"debug/*"}});
        QVERIFY(unticked.captures("eval/loss") && !unticked.captures("debug/later"));
        QCOMPARE(withCaptured(unticked, "debug/", true, names), CapturePolicy());
        QVERIFY(withCaptured({{{"train/*"}}}, "train/loss", false, names).captures("train/later"));
    }

    void onlyAPolicyThatExcludesIsVersionTwo()
    {
        const CapturePolicy excluding{.metricsToExclude = {"debug/*"}};
        const auto text = [](const CapturePolicy& before, const CapturePolicy& after, const CapturePolicy& launch) {
            return policyFileText(policyChanges(before, after), launch);
        };
        QVERIFY(contains(text({}, excluding, {}), R"("version": 2)"));
        QVERIFY(contains(text(excluding, {}, {}), R"("version": 1)") && !contains(text(excluding, {}, {}), "exclude"));
        QCOMPARE(withFields(excluding, parsePolicyFields(text(excluding, {}, excluding)).value()).value(),
                 CapturePolicy());
        const std::string frozen = STEPWATCH_SOURCE_DIR "/tests/data/record/version-2-policy";
        QCOMPARE(loadPolicyFile(frozen + "/.stepwatch/policy.json", {}).value(), excluding);
        QCOMPARE(readRecorderStatus(Storage::local(), frozen).value()->verdict.effective.metricsToExclude,
                 excluding.metricsToExclude);
    }

    void forecastsSavesAndFiles()
    {
        const RunPtr run = MadeRun("a").add("loss", 1, 150, constant(1)).snapshot();
        const std::string text =
            forecastText({.saveInterval = 100, .fixedSteps = {50, 250, 300}}, *run, std::vector<std::string>{"loss"});
        QVERIFY2(text.starts_with("Next saves: 200, 250, 300.") && contains(text, "101 step files (3 kB)"),
                 text.c_str());
    }

    void forecastsFromTheStatusOrTheHistoryWhicheverIsAhead()
    {
        Run run = *MadeRun("a").add("loss", 1, 150, constant(1)).snapshot();
        for (const auto& [reported, expected] : {std::pair(1, "Next saves: 200,"), {250, "Next saves: 300,"}}) {
            run.status = std::make_shared<RecorderStatus>(RecorderStatus{.lastStep = reported});
            const std::string text = forecastText({.saveInterval = 100}, run, {});
            QVERIFY2(text.starts_with(expected), text.c_str());
        }
    }

    void theStockCallbackGetsOnlyItsOwnOptions()
    {
        const auto snippets = connectionSnippets(
            {.metricsToCapture = {{"a\"b"}}, .historyInterval = std::nullopt, .enabled = false}, "runs");
        QVERIFY(contains(snippets.at(1).code, "history_interval=None") &&
                !contains(snippets.at(2).code, "history_interval"));
        QVERIFY(contains(snippets.at(2).code, "metrics_to_capture=[\"a\\\"b\"],\n    enabled=False"));
    }
};

STEPWATCH_TEST(CaptureDraftTest)
#include "capture_draft_test.moc"
