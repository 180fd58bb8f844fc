#include "stepwatch/record/recorder.h"
#include "tests/mcp/mcp_client.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

class ConfinementTest : public QObject {
    Q_OBJECT

private slots:
    void followsNoLinkOutOfThePaths_data();
    void followsNoLinkOutOfThePaths();
    void showsNothingThatAnotherCommandCachedThroughALink();
    void followsLinksAmongThePaths();
    void servesASingleFileWithoutItsNeighbours();
    void takesNoPathOrAddressFromACall();
    void readsAJobsLogOnlyBelowThePaths();
    void servesAWorkspacesRootsOnlyIfTheyAreNamed();
    void writesNothingThroughALink();

private:
    static void link(const ScratchFolder& folder, const std::string& name, const std::string& target)
    {
        std::filesystem::create_symlink(target, folder.path(name));
    }

    static std::string allThatIsSaidOf(McpClient& client, const std::string& run)
    {
        return client.textOf("list_runs") + client.textOf("show_run", {{"run", run}, {"config", true}}) +
               client.textOf("get_metrics", {{"metrics", "*"}}) + client.textOf("read_log", {{"run", run}});
    }
};

void ConfinementTest::followsNoLinkOutOfThePaths_data()
{
    QTest::addColumn<bool>("isRemote");

    QTest::newRow("on this machine") << false;
    QTest::newRow("over ssh") << true;
}

void ConfinementTest::followsNoLinkOutOfThePaths()
{
    QFETCH(bool, isRemote);
    const RemoteHost host;
    const ScratchFolder& folder = host.files;
    folder.write("runs/a/metrics.jsonl", lossLines(1, 5));
    // Its name starts like the root's.
    folder.write("runs2/metrics.jsonl", lossLines(1, 5, "hidden_metric"));
    folder.write("runs2/config.json", R"({"hidden_key": 1})");
    folder.write("runs2/train.log", "hidden_line\n");
    link(folder, "runs/b", "../runs2");
    link(folder, "runs/a/config.json", folder.path("runs2/config.json"));
    link(folder, "runs/a/eval.jsonl", "../b/metrics.jsonl");
    link(folder, "runs/a/train.log", "../../runs2/train.log");
    link(folder, "runs/a/logs", "../../runs2");
    const std::string root = isRemote ? host.url("runs") : folder.path("runs");
    VERIFY_CONTAINS(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"ls", root, "--json"}).output, "hidden_metric");

    McpClient client({root});
    QTRY_COMPARE_WITH_TIMEOUT(client.call("list_runs")["data"]["total"], Json(1), 60'000);
    const std::string said =
        allThatIsSaidOf(client, "a") + client.textOf("wait", {{"until", "hidden_metric > 0"}, {"timeout", 1}});
    QVERIFY(contains(said, R"("metric": "loss")"));
    QVERIFY(contains(said, "outside the paths"));
    QVERIFY2(!containsAny(said, {"\"hidden_metric\"", "hidden_key", "hidden_line", "\"step\": 1,"}), said.c_str());
}

void ConfinementTest::showsNothingThatAnotherCommandCachedThroughALink()
{
    RemoteHost host;
    const ScratchFolder& folder = host.files;
    std::string rows = "step,hidden_metric\n";
    for (int step = 1; step <= 70'000; ++step)
        rows += std::to_string(step) + ",1.5\n";
    folder.write("private/metrics.csv", rows);
    folder.write("runs/a/metrics.jsonl", lossLines(1, 5));
    link(folder, "runs/a/eval.csv", "../../private/metrics.csv");
    VERIFY_CONTAINS(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"ls", folder.path("runs"), "--json"}).output,
                    "hidden_metric");
    QVERIFY(!std::filesystem::is_empty(host.setup.path("cache")));

    McpClient client({folder.path("runs")});
    QTRY_COMPARE_WITH_TIMEOUT(client.call("list_runs")["data"]["metric_names"].dump(), R"(["loss"])", 60'000);
}

void ConfinementTest::followsLinksAmongThePaths()
{
    const ScratchFolder folder;
    folder.write("disk/runs/a/metrics.jsonl", lossLines(1, 5));
    folder.write("logs/job.txt", "a line\n");
    link(folder, "runs", "disk/runs");
    link(folder, "disk/runs/a/train.log", folder.path("logs/job.txt"));
    McpClient client({folder.path("runs"), folder.path("logs")});
    QCOMPARE(client.call("read_log", {{"run", "a"}})["data"]["lines"].dump(), R"([[0,"a line"]])");
}

void ConfinementTest::servesASingleFileWithoutItsNeighbours()
{
    const ScratchFolder folder;
    folder.write("job.out", "step 1 loss 3.5\nstep 2 loss 2.5\nstep 3 loss 2.25\nstep 4 loss 2.0\n");
    folder.write("job.err", "hidden_line\n");
    folder.write("config.json", R"({"hidden_key": 1})");
    McpClient client({folder.path("job.out")});
    const std::string said = allThatIsSaidOf(client, "*");
    QVERIFY(contains(said, "[3, 2.25]"));
    QVERIFY(contains(said, "step 4 loss 2.0"));
    QVERIFY2(!containsAny(said, {"hidden_", "job.err"}), said.c_str());
}

void ConfinementTest::takesNoPathOrAddressFromACall()
{
    const RemoteHost host;
    const ScratchFolder& folder = host.files;
    for (const std::string run : {"runs/a", "other"}) {
        folder.write(run + "/metrics.jsonl", lossLines(1, 5));
        folder.write(run + "/train.log", "a line\n");
    }
    McpClient client({folder.path("runs"), "--allow-steering"});
    for (const std::string& place :
         {std::string("../other"), folder.path("other"), host.url("other"), "cluster:" + folder.path("other")}) {
        VERIFY_CONTAINS(client.textOf("show_run", {{"run", place}}), "no run matches");
        VERIFY_CONTAINS(client.textOf("set_policy", {{"run", place}}), "no run matches");
        VERIFY_CONTAINS(client.textOf("wait", {{"runs", place}, {"until", "incident"}, {"timeout", 0}}),
                        "no run matches");
        VERIFY_CONTAINS(client.textOf("read_log", {{"run", "a"}, {"file", place + "/train.log"}}), "is not a log of");
    }
    QVERIFY(host.logins().empty());
}

void ConfinementTest::readsAJobsLogOnlyBelowThePaths()
{
    const ScratchFolder folder;
    {
        const auto recorder = Recorder::open(folder.path("runs/a"), {.provenance = false}).value();
        recorder->log({{"loss", 2.0}}, 1);
        recorder->end(Outcome::Crashed, "exit status 143");
    }
    Json status = Json::parse(folder.read("runs/a/.stepwatch/status.json"));
    status["slurm"] = {{"job", "7"}, {"log", folder.path("logs/job.txt")}, {"log_from_folder", "../../logs/job.txt"}};
    folder.write("runs/a/.stepwatch/status.json", status.dump());
    folder.write(
        "logs/job.txt",
        "slurmstepd: error: *** JOB 7 ON hidden_node CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n");

    VERIFY_CONTAINS(McpClient({folder.path("runs"), folder.path("logs")}).textOf("list_runs"), "time-limit");
    McpClient client({folder.path("runs")});
    const std::string said = allThatIsSaidOf(client, "a");
    QVERIFY2(!containsAny(said, {"time-limit", "hidden_node"}), said.c_str());
}

void ConfinementTest::servesAWorkspacesRootsOnlyIfTheyAreNamed()
{
    const RemoteHost host;
    const ScratchFolder& folder = host.files;
    folder.write("runs/a/metrics.jsonl", lossLines(1, 5));
    const auto writeWorkspace = [&](const std::string& root) {
        folder.write("view.stepwatch.json",
                     Json{{"format", "stepwatch.workspace"}, {"version", 1}, {"roots", {root}}}.dump());
        return folder.path("view.stepwatch.json");
    };
    for (const std::string& root : {std::string("runs"), host.url("runs")}) {
        const CommandResult refused =
            runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"mcp", writeWorkspace(root), "--connect"});
        QCOMPARE(refused.status, 1);
        QCOMPARE(refused.output, "");
        VERIFY_CONTAINS(refused.errors, "/runs is not below the paths that were given");
    }
    QVERIFY(host.logins().empty());
    QCOMPARE(McpClient({writeWorkspace("runs"), folder.path("runs")}).call("list_runs")["data"]["total"], Json(1));
}

void ConfinementTest::writesNothingThroughALink()
{
    const ScratchFolder folder;
    const auto recorder = Recorder::open(folder.path("runs/a"), {.actions = {"stop"}, .provenance = false}).value();
    recorder->log({{"loss", 2.0}}, 1);
    McpClient client({folder.path("runs"), "--allow-steering"});
    QTRY_COMPARE_WITH_TIMEOUT(client.call("set_policy", {{"run", "a"}})["data"]["state"], Json("applied"), 60'000);
    std::filesystem::create_directory(folder.path("other"));
    std::filesystem::remove(folder.path("runs/a/.stepwatch/commands"));
    link(folder, "runs/a/.stepwatch/commands", folder.path("other"));

    VERIFY_CONTAINS(client.textOf("send_command", {{"runs", "a"}, {"command", "stop"}}), "outside the paths");
    QVERIFY(std::filesystem::is_empty(folder.path("other")));
}

STEPWATCH_TEST(ConfinementTest)
#include "confinement_test.moc"
