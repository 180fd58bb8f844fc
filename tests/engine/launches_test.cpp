#include "stepwatch/analysis/launches/launch_text.h"
#include "stepwatch/engine/answers/diff_answer.h"
#include "stepwatch/engine/answers/list_answer.h"
#include "stepwatch/engine/completion.h"
#include "tests/formats/tracker_files.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/database_writer.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

class LaunchesTest : public QObject {
    Q_OBJECT

private slots:
    void init();

    void eventsWithOneStartAreOneLaunchAcrossJournals();
    void aRunThatStatesNoStartGoesByItsPoints();
    void readsWandbRecordsAndFiles();
    void readsOlderWandbMetadata();
    void readsBothMlflowStores();
    void readsSacredAndHydra();
    void theExportKeepsEveryLaunch();
    void queriesAndGroupsKnowTheFields();

    void twoPatchesOnOneCommitShowTheOneLineWithNoRepository();
    void theNetPatchTurnsOneWorkTreeIntoTheOther();
    void withoutTheRepositoryTheStoredPatchesShow();
    void aFileThatWasReplacedWholeIsComparedThroughItsCommit();
    void theRepositoryIsNeitherObeyedNorTouched();
    void patchesAreRedactedAndStayTextAndInsideTheRun();
    void comparesPackagesOfTwoLaunches();
    void theCommandsReproduceTheRunAndSpareTheWorkTree();
    void aPythonScriptIsReproducedUnderStepwatchRun();
    void theEarlierLaunchComesFirstInTheDefaultPair();

private:
    /// Runs a script in the folder `repo`, and returns its output.
    std::string shell(const std::string& script) const;
    /// Commits `train.py`, which has the numbers from 1 to 40.
    void makeRepository() const;
    void writeLaunch(const std::string& run, Json event, int launch = 1) const;
    /// Records a launch with the repository's present commit and changes.
    void recordWorkTree(const std::string& run, Json event = Json::object()) const;
    LoadedRequest load(std::vector<std::string> filters = {}) const;
    Json listing(std::size_t run = 0) const;
    Json difference() const;

    std::optional<ScratchFolder> m_folder;
};

void LaunchesTest::init()
{
    m_folder.emplace();
    m_folder->write("repo/train.py", "");
}

std::string LaunchesTest::shell(const std::string& script) const
{
    const CommandResult result = runCommand(
        "bash", {"-ec",
                 "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@b GIT_COMMITTER_NAME=a "
                 "GIT_COMMITTER_EMAIL=a@b TMPDIR=$0; cd $0/repo; " +
                     script,
                 m_folder->path()});
    [&] { QVERIFY2(result.status == 0, (script + "\n" + result.errors).c_str()); }();
    return result.output;
}

void LaunchesTest::makeRepository() const
{
    shell("git init -q; seq 40 >train.py; git add -A; git commit -qm first");
}

void LaunchesTest::writeLaunch(const std::string& run, Json event, int launch) const
{
    event["event"] = "provenance";
    event.emplace("started", 1.79e9 + 1000 * launch);
    m_folder->write(
        fmt::format("runs/{}/.stepwatch/launch-{}.jsonl", run, launch),
        "{\"format\": \"stepwatch.journal\", \"version\": 1}\n" + event.dump() + "\n" +
            Json{{"step", launch}, {"time", 1.79e9 + 1000 * launch + 60}, {"metrics", {{"loss", 1}}}}.dump() + "\n");
}

void LaunchesTest::recordWorkTree(const std::string& run, Json event) const
{
    const std::string patch = shell("git add -A; git diff --cached");
    event.update({{"commit", shell("git rev-parse HEAD").substr(0, 40)}, {"dirty", !patch.empty()}});
    event.emplace("repository", m_folder->path("repo"));
    if (!patch.empty())
        event["patch"] = "code/1.patch";
    m_folder->write("runs/" + run + "/.stepwatch/code/1.patch", patch);
    writeLaunch(run, event);
}

LoadedRequest LaunchesTest::load(std::vector<std::string> filters) const
{
    Request request;
    request.paths = {m_folder->path("runs")};
    request.filters = std::move(filters);
    return LoadedRequest::of(std::move(request));
}

Json LaunchesTest::listing(std::size_t run) const
{
    return ListAnswer{load().runs}.json().at("runs").at(run);
}

Json LaunchesTest::difference() const
{
    return DiffAnswer(load().runs).json();
}

void LaunchesTest::eventsWithOneStartAreOneLaunchAcrossJournals()
{
    writeLaunch("a", {{"host", "first"}});
    writeLaunch(
        "a", {{"host", "node17"}, {"cwd", "/w"}, {"command", {"python", "t.py", "--password", "hunter2hunter2"}}}, 2);
    writeLaunch("a", {{"started", 1.79e9 + 2000}, {"cwd", "/x"}}, 3);
    m_folder->append(
        "runs/a/.stepwatch/launch-3.jsonl",
        "{\"event\": \"ended\", \"time\": 1790003100, \"how\": \"finished\"}\n"
        "{\"event\": \"provenance\", \"started\": 1790002000, \"commit\": \"3fa2c1e0\", \"dirty\": false}\n");
    const Json run = listing();
    QCOMPARE(run["started"].get<double>(), 1.79e9 + 1000);
    QCOMPARE(run["duration"].get<double>(), 2100.0);
    QCOMPARE(run["earlier_launches"].size(), 1U);
    COMPARE_TEXT(
        run["provenance"].dump(),
        R"({"command":["python","t.py","--password","[redacted]"],"cwd":"/x","host":"node17","commit":"3fa2c1e0",)"
        R"("branch":null,"dirty":false,"started":1790002000.0,"ended":1790003100.0})");
}

void LaunchesTest::aRunThatStatesNoStartGoesByItsPoints()
{
    m_folder->write("runs/a/metrics.csv", "step,timestamp,loss\n1,1790000000,3\n2,1790000050,2\n3,1790000090,1\n");
    m_folder->write("runs/b/metrics.csv", "step,loss\n1,3\n2,2\n3,1\n");
    QVERIFY(listing(0)["started"] == 1.79e9 && listing(0)["duration"] == 90 && listing(0)["provenance"].is_null());
    QVERIFY(listing(1)["started"].is_null() && listing(1)["duration"].is_null());
}

void LaunchesTest::readsWandbRecordsAndFiles()
{
    using proto::bytes;
    const std::string environment = bytes(2, "CPython 3.12.2") + bytes(5, "--lr=3") + bytes(6, "/r/src/t.py") +
                                    bytes(7, "src/t.py") + bytes(8, "t.py") + bytes(9, bytes(2, "abcdef012")) +
                                    bytes(12, "node") + bytes(27, bytes(1, "job_id") + bytes(2, "77"));
    // The run is resumed, so its runtime starts at 500 s.
    m_folder->write(
        "runs/a/run-x.wandb",
        wandb::file({bytes(17, bytes(1, "x") + bytes(3, "paper") + bytes(17, proto::integer(1, 1790000000))),
                     bytes(26, environment),
                     wandb::history(1, wandb::item({"loss"}, "1") + wandb::item({"_runtime"}, "510") +
                                           wandb::item({"_timestamp"}, "1790000010")),
                     bytes(18, proto::integer(2, 530))}));
    m_folder->write("runs/a/files/diff.patch", "");
    QVERIFY(listing()["project"] == "paper" && listing()["duration"] == 30);
    COMPARE_TEXT(
        listing()["provenance"].dump(),
        R"({"command":["python","t.py","--lr=3"],"cwd":"/r/src","host":"node","commit":"abcdef012","branch":null,)"
        R"("repository":"/r","slurm_job":"77","python":"3.12.2","dirty":true,"started":1790000000.0,"ended":1790000030.0})");
}

void LaunchesTest::readsOlderWandbMetadata()
{
    for (const std::string run : {"a", "b"}) {
        const std::string folder = "runs/" + run + "/wandb/run-20250101_000000-x/";
        m_folder->write(folder + "run-x.wandb",
                        wandb::file({wandb::run("x", ""), wandb::history(1, wandb::item({"loss"}, "1"))}));
        m_folder->write(
            folder + "files/wandb-metadata.json",
            R"({"startedAt": "2001-09-09T01:46:40", "program": "-m pkg.train", "args": ["x"], "git": {"commit": "abcdef0"}})");
        m_folder->write(folder + "files/requirements.txt", run == "a" ? "torch==2.4\n" : "torch==2.5\n");
    }
    QVERIFY(listing()["started"] == 1e9 && listing()["provenance"]["dirty"].is_null());
    COMPARE_TEXT(listing()["provenance"]["command"].dump(), R"(["python","-m","pkg.train","x"])");
    QCOMPARE(difference()["packages"]["torch"].size(), 2U);
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "did not record whether it had uncommitted changes");
}

void LaunchesTest::readsBothMlflowStores()
{
    m_folder->write("runs/files/1/meta.yaml", "artifact_location: x\nexperiment_id: '1'\nname: paper\n");
    m_folder->write("runs/files/1/r/meta.yaml",
                    "end_time: 1790000030000\nrun_id: r\nstart_time: 1790000000000\nstatus: 3\n");
    m_folder->write("runs/files/1/r/metrics/loss", "1790000001000 1 1\n");
    m_folder->write("runs/files/1/r/tags/mlflow.source.git.commit", "abcdef0");
    m_folder->write("runs/files/1/r/tags/mlflow.source.name", "t.py");
    m_folder->write("runs/store/mlflow.db", "");
    DatabaseWriter(m_folder->path("runs/store/mlflow.db"), "delete")
        .run(
            "CREATE TABLE experiments (experiment_id, name); INSERT INTO experiments VALUES (0, 'x'), (1, 'paper');"
            "CREATE TABLE runs (run_uuid, name, status, lifecycle_stage, start_time, end_time, experiment_id);"
            "INSERT INTO runs VALUES ('r', 'n', 'FINISHED', 'active', 1790000000000, 1790000030000, 1);"
            "CREATE TABLE tags (run_uuid, key, value); CREATE TABLE params (run_uuid, key, value);"
            "INSERT INTO tags VALUES ('r', 'mlflow.source.git.commit', 'abcdef0'), ('r', 'mlflow.source.name', 't.py');"
            "CREATE TABLE metrics (run_uuid, key, value, timestamp, step, is_nan);"
            "INSERT INTO metrics VALUES ('r', 'loss', 1, 1790000001000, 1, 0)");
    for (const Json& run : {listing(0), listing(1)}) {
        QVERIFY(run["project"] == "paper" && run["started"] == 1.79e9 && run["duration"] == 30);
        QVERIFY(run["provenance"]["commit"] == "abcdef0" && run["provenance"]["command"][0] == "t.py");
    }
}

void LaunchesTest::readsSacredAndHydra()
{
    m_folder->write("runs/a/run.json", R"({"status": "COMPLETED", "result": 1, "start_time": "2001-09-09T01:46:40",
        "stop_time": "2001-09-09T01:47:00", "host": {"hostname": "node"}, "meta": {"options": {"UPDATE": ["lr=3"]}},
        "experiment": {"name": "toy", "base_dir": "/r", "mainfile": "t.py", "repositories": [{"commit": "abcdef0", "dirty": true}]}})");
    m_folder->write("runs/b/metrics.csv", "step,loss\n1,3\n2,2\n");
    m_folder->write("runs/b/.hydra/hydra.yaml", "hydra:\n  run:\n    dir: x\n  overrides:\n    task:\n    - lr=3\n"
                                                "  job:\n    name: train\n  runtime:\n    cwd: /r\n  verbose: false\n");
    m_folder->write("runs/c/metrics.csv", "step,loss\n1,3\n2,2\n");
    m_folder->write("runs/c/.hydra/overrides.yaml", "- lr=4\n");
    QVERIFY(listing()["project"] == "toy" && listing()["duration"] == 20 && listing()["provenance"]["dirty"] == true);
    COMPARE_TEXT(listing(0)["provenance"]["command"].dump(), R"(["/r/t.py","with","lr=3"])");
    COMPARE_TEXT(listing(1)["provenance"]["command"].dump(), R"(["train","lr=3"])");
    COMPARE_TEXT(listing(2)["provenance"]["command"].dump(), R"(["lr=4"])");
    QVERIFY(listing(1)["provenance"]["cwd"] == "/r");
    // A part of a command is never run.
    QVERIFY(reproducingCommands(*latestLaunchOf(*load().runs.at(1))).empty());
}

void LaunchesTest::theExportKeepsEveryLaunch()
{
    writeLaunch("a", {{"host", "first"}});
    writeLaunch("a", {{"host", "second"}, {"command", {"x"}}}, 2);
    const Json before = listing();
    shell(STEPWATCH_BIN_DIR "/stepwatch export ../runs -o ../all.json; rm -r ../runs/a; mv ../all.json ../runs");
    for (const char* const key : {"started", "duration", "provenance", "earlier_launches"})
        COMPARE_TEXT(listing().at(key).dump(), before.at(key).dump());
}

void LaunchesTest::queriesAndGroupsKnowTheFields()
{
    writeLaunch("a", {{"started", 1.7e9}, {"host", "node1"}, {"commit", "3fa2c1e000"}});
    writeLaunch("b", {{"host", "node2"}, {"commit", "1234567000"}});
    const auto kept = [&](const std::string& query) {
        const LoadedRequest input = load({query});
        return joined(input.runs.empty() ? input.errors : transformed(input.runs, &Run::name), " ");
    };
    COMPARE_TEXT(kept("started > \"2026-01-01\""), "b");
    COMPARE_TEXT(kept("started < \"2026-01-01 14:00\""), "a");
    COMPARE_TEXT(kept("started = \"2023-11-*\""), "a");
    VERIFY_CONTAINS(kept("started > 2026-12-01"), "expected a date in quotes");
    COMPARE_TEXT(kept("duration > 30m"), "a");
    COMPARE_TEXT(kept("run.duration < \"1h 30m\""), "b");
    COMPARE_TEXT(kept("commit = 3fa2c1e"), "a");
    COMPARE_TEXT(kept("commit = 1234567"), "b");
    COMPARE_TEXT(kept("host = node2, project != x"), "b");
    VERIFY_CONTAINS(kept("host = node3"), "host is node1, node2");
    COMPARE_TEXT(RunFilterCompleter(load().subjects()).complete("commit = 3", 10).choices.at(0).text, "3fa2c1e");
    VERIFY_CONTAINS(shell(STEPWATCH_BIN_DIR "/stepwatch rank ../runs -m loss --min --group-by host --json"),
                    R"("host": "node2")");

    m_folder->write("runs/a/config.json", R"({"host": "own"})");
    COMPARE_TEXT(kept("host = own"), "a");
    COMPARE_TEXT(kept("run.host = node1"), "a");
}

void LaunchesTest::twoPatchesOnOneCommitShowTheOneLineWithNoRepository()
{
    makeRepository();
    shell("sed -i 's/^5$/both\\nmore/; s/^20$/lr = 1/' train.py; echo same >new.py");
    recordWorkTree("a");
    shell("sed -i 's/lr = 1/lr = 2/' train.py");
    recordWorkTree("b");
    shell("rm -rf .git");
    COMPARE_TEXT(difference()["code"]["patch"].get<std::string>(),
                 "diff --git a/train.py b/train.py\n--- a/train.py\n+++ b/train.py\n"
                 "@@ -18,7 +18,7 @@\n 17\n 18\n 19\n-lr = 1\n+lr = 2\n 21\n 22\n 23\n");
}

void LaunchesTest::theNetPatchTurnsOneWorkTreeIntoTheOther()
{
    makeRepository();
    shell("seq 100 130 >'é x.py'; seq 200 230 >old.py; git add -A; git commit -qm more; git tag base");
    std::mt19937 random(1);
    const auto edit = [&] {
        std::string script;
        for (int i = 0; i < 4; ++i) {
            const std::array edits{fmt::format("sed -i {}d train.py", 1 + random() % 30),
                                   fmt::format("sed -i '{}a {}' train.py", 1 + random() % 30, random() % 3),
                                   fmt::format("sed -i '{}s/$/x/' 'é x.py'", 1 + random() % 30),
                                   fmt::format("seq {} 4 >new.py", random() % 3),
                                   std::string("printf end >>train.py; chmod +x train.py"),
                                   std::string("[ ! -e old.py ] || mv old.py moved.py"),
                                   std::string("rm -f new.py")};
            script += edits[random() % edits.size()] + "; ";
        }
        return script;
    };
    for (int round = 0; round < 20; ++round) {
        std::vector<std::string> trees;
        for (const char* const run : {"a", "b"}) {
            const std::string commit = random() % 2 == 0 ? "" : edit() + "git add -A; git commit --allow-empty -qm x; ";
            shell("git reset -q --hard base; " + commit + edit());
            recordWorkTree(run);
            trees.push_back(shell("git write-tree").substr(0, 40));
        }
        const Json code = difference()["code"];
        QVERIFY2(code["patch"].is_string(), code.dump().c_str());
        m_folder->write("net.patch", code["patch"].get<std::string>());
        COMPARE_TEXT(
            shell("git read-tree " + trees[0] +
                  "; git apply --allow-empty --cached ../net.patch || cat ../net.patch; git write-tree; git add -A"),
            trees[1] + "\n");
    }
}

void LaunchesTest::withoutTheRepositoryTheStoredPatchesShow()
{
    makeRepository();
    recordWorkTree("a");
    shell("echo committed >>train.py; git commit -qam second; echo edited >>train.py");
    recordWorkTree("b");
    VERIFY_CONTAINS(difference()["code"]["patch"].get<std::string>(), " 40\n+committed\n+edited\n");
    shell("rm -rf .git");
    const Json code = difference()["code"];
    QVERIFY(code["patch"].is_null() && code["commits"]["a"] != code["commits"]["b"]);
    VERIFY_CONTAINS(code["stored_patches"]["b"].get<std::string>(), " committed\n+edited\n");
}

void LaunchesTest::aFileThatWasReplacedWholeIsComparedThroughItsCommit()
{
    makeRepository();
    recordWorkTree("a");
    shell("echo 41 >>train.py");
    recordWorkTree("b");
    m_folder->write("runs/b/.stepwatch/code/1.patch",
                    "diff --git a/train.py b/train.py.committed\nrename from train.py\nrename to train.py.committed\n" +
                        shell("git diff --no-index /dev/null train.py || true"));
    COMPARE_TEXT(
        difference()["code"]["patch"].get<std::string>(),
        "diff --git a/train.py b/train.py\n--- a/train.py\n+++ b/train.py\n@@ -38,3 +38,4 @@\n 38\n 39\n 40\n+41\n");
    shell("rm -rf .git");
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "only one patch has the whole of train.py");
}

void LaunchesTest::theRepositoryIsNeitherObeyedNorTouched()
{
    makeRepository();
    recordWorkTree("a");
    shell("echo '* diff=x filter=x' >.gitattributes; git add -A; git commit -qm second");
    recordWorkTree("b");
    shell("for key in core.fsmonitor diff.external diff.x.textconv filter.x.clean; do git config $key \"touch $0/ran; "
          "cat\"; done");
    const std::string list = "find . -printf '%p %T@ %s\\n'";
    const std::string before = shell(list);
    VERIFY_CONTAINS(difference()["code"]["patch"].get<std::string>(), "+* diff=x");
    writeLaunch("b", {{"commit", "--output=" + m_folder->path("ran")}});
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "is not the id of a commit");
    QVERIFY(!m_folder->has("ran"));
    COMPARE_TEXT(shell(list), before);
}

void LaunchesTest::patchesAreRedactedAndStayTextAndInsideTheRun()
{
    makeRepository();
    shell("printf 'password=\"hunter2hunter2\"\\n\\033[2J\\n' >>train.py");
    recordWorkTree("a");
    shell("git reset -q --hard");
    recordWorkTree("b");
    const std::string shown = joined(DiffAnswer(load().runs).table().back().lines, "\n");
    VERIFY_CONTAINS(shown, "-password=\"[redacted]\"\n-\\x1b[2J");

    writeLaunch("b", {{"commit", "abcdef0"}, {"patch", "../../a/.stepwatch/code/1.patch"}});
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "the path leads outside its run");
    writeLaunch("b", {{"commit", difference()["code"]["commits"]["a"]}, {"patch", "code/1.patch"}});
    m_folder->write("runs/b/.stepwatch/code/1.patch", "diff --git a/x b/x\n@@ -1,2 +1,2 @@\n x\n");
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "b: code/1.patch: line 2: the hunk is damaged");
    m_folder->write("runs/b/.stepwatch/code/1.patch", "diff --git a/x b/x\n@@ -9000000000 +1 @@\n x\n");
    VERIFY_CONTAINS(difference()["code"]["notes"].dump(), "past the limit");
}

void LaunchesTest::comparesPackagesOfTwoLaunches()
{
    writeLaunch("a", {{"packages", "1.txt"}, {"python", "3.11"}});
    writeLaunch("a", {{"packages", "2.txt"}, {"python", "3.12"}}, 2);
    m_folder->write("runs/a/.stepwatch/1.txt", "Flash_Attn==2\r\ntorch==2.4\r\n");
    m_folder->write("runs/a/.stepwatch/2.txt", "flash-attn==2\ntorch==2.5\ntrl==1\n");
    COMPARE_TEXT(
        difference()["packages"].dump(),
        R"({"python":{"a, launch 1":"3.11","a, launch 2":"3.12"},"torch":{"a, launch 1":"2.4","a, launch 2":"2.5"},)"
        R"("trl":{"a, launch 1":null,"a, launch 2":"1"}})");
}

void LaunchesTest::theCommandsReproduceTheRunAndSpareTheWorkTree()
{
    makeRepository();
    m_folder->write("repo/it's here/go.sh", "tail -n 1 ../train.py; printf '%s|' \"$@\"\n");
    shell("echo then >>train.py");
    recordWorkTree(
        "a", {{"cwd", m_folder->path("repo/it's here")},
              {"command", {"sh", m_folder->path("repo/it's here/go.sh"), "--x=$(id) `id`", "a'b\nc", "", "~", "k="}}});
    shell("git commit -qm later; echo now >>train.py; echo false >it*/go.sh");
    const std::string before = shell("git diff HEAD");
    const std::string output = shell(reproducingCommands(*latestLaunchOf(*load().runs.at(0))));
    COMPARE_TEXT(output.substr(output.find('\n') + 1), "then\n--x=$(id) `id`|a'b\nc||~|k=|");
    COMPARE_TEXT(shell("git diff HEAD"), before);
}

void LaunchesTest::aPythonScriptIsReproducedUnderStepwatchRun()
{
    writeLaunch("a", {{"command", {"python", "train.py"}}, {"python", "3.11"}});
    Provenance launch = *latestLaunchOf(*load().runs.at(0));
    QVERIFY(contains(reproducingCommands(launch), "\n  stepwatch run -- python train.py\n"));
    launch.folder = "/wandb/run-1/files";
    QVERIFY(contains(reproducingCommands(launch), "\n  python train.py\n"));
}

void LaunchesTest::theEarlierLaunchComesFirstInTheDefaultPair()
{
    writeLaunch("bad", {{"started", 1.79e9 + 5}});
    writeLaunch("good", {{"started", 1.79e9}});
    QCOMPARE(defaultPairOf(load().runs), (std::vector<std::size_t>{1, 0}));
}

STEPWATCH_TEST(LaunchesTest)
#include "launches_test.moc"
