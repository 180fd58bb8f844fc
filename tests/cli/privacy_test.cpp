#include "stepwatch/engine/logs/log_text.h"
#include "tests/support/files.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <filesystem>

#include <sys/stat.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

const std::string rowsOfLoss = "{\"step\": 1, \"loss\": 2}\n{\"step\": 2, \"loss\": 1}\n";

CommandResult runStepwatch(const std::vector<std::string>& arguments, std::string_view input = {})
{
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", arguments, input);
}

/// What the commands print and write about the runs in `runs`.
std::string everythingShownOf(const ScratchFolder& folder, const std::string& host = {})
{
    std::string shown;
    for (std::vector<std::string> words : std::vector<std::vector<std::string>>{
             {"ls", "--json"}, {"export"}, {"check"}, {"report", "-o", folder.path("report.html")}}) {
        words.insert(words.begin() + 1, host + folder.path("runs"));
        const CommandResult result = runStepwatch(words);
        shown += result.output + result.errors;
    }
    return folder.has("report.html") ? shown + folder.read("report.html") : "";
}

} // namespace

class PrivacyTest : public QObject {
    Q_OBJECT

private slots:
    void theJournalHasNoSecretAndACheckpointsConfigIsExact();
    void whatOthersWroteIsShownWithNoSecret();
    void anotherUsersLinkShowsNoPrivateFile_data();
    void anotherUsersLinkShowsNoPrivateFile();
    void anotherUsersLinkToWhatTheyCanReadIsFollowed();
    void aFileThatIsWrittenOverKeepsItsMode();
    void aRemotePolicyKeepsItsModeAndGoesThroughNoOtherUsersLink();
};

void PrivacyTest::theJournalHasNoSecretAndACheckpointsConfigIsExact()
{
    const ScratchFolder folder;
    const std::string config = R"({"hub_token": "hunter-1", "eos_token": "</s>"})";
    runStepwatch({"record", folder.path("runs/a")}, R"({"stepwatch": "start", "config": )" + config + "}\n" +
                                                        rowsOfLoss +
                                                        R"({"stepwatch": "checkpoint", "step": 2}
{"stepwatch": "description", "notes": "run with --api-key hunter-2"}
{"stepwatch": "artifact", "path": "https://me:hunter-3@example.org/model"}
{"stepwatch": "media", "name": "args", "kind": "text", "step": 2, "text": "|password|hunter-4|"}
{"stepwatch": "finish", "how": "crashed", "reason": "403 for https://example.org/v1?key=hunter-5"}
)");
    const std::string journal = folder.read("runs/a/.stepwatch/launch-1.jsonl");
    QVERIFY2(!contains(journal, "hunter") && contains(journal, "v1?key=[redacted]"), journal.c_str());
    QCOMPARE(folder.read("runs/a/step2/config.json"), config);
    const std::string shown = everythingShownOf(folder);
    QVERIFY(!contains(shown, "hunter") && contains(shown, "[redacted]") && contains(shown, "</s>"));
}

void PrivacyTest::whatOthersWroteIsShownWithNoSecret()
{
    const ScratchFolder folder;
    folder.write("runs/a/log.jsonl", "{\"config\": {\"api_key\": \"hunter-1\"}}\n" + rowsOfLoss +
                                         "{\"step\": \"password=hunter-2\", \"loss\": 1}\n");
    folder.write("runs/a/config.yaml", "wandb:\n  api_key: hunter-3\n");
    folder.write("runs/b/.stepwatch/launch-1.jsonl",
                 R"({"format": "stepwatch.journal", "version": 1, "config": {"password": "hunter-4"}}
{"step": 1, "metrics": {"loss": 1}}
{"event": "ended", "step": 1, "how": "crashed", "reason": "https://example.org?token=hunter-5"}
)");
    const std::string shown =
        everythingShownOf(folder) + runStepwatch({"diff", folder.path("runs/a"), folder.path("runs/b")}).output;
    QVERIFY(!contains(shown, "hunter") && contains(shown, "token=[redacted]"));

    folder.write("train.log", "+ export HF_TOKEN=hunter-6\n");
    LogText log(Location::named(folder.path("train.log")), nullptr);
    QCOMPARE(log.pageAround(0)->lines.at(0).text, "+ export HF_TOKEN=[redacted]");
}

void PrivacyTest::anotherUsersLinkShowsNoPrivateFile_data()
{
    QTest::addColumn<std::string>("link");
    QTest::addColumn<std::string>("target");
    QTest::newRow("to the file") << std::string("runs/a/config.json") << std::string("home/config.json");
    QTest::newRow("as a checkpoint") << std::string("runs/a/step2") << std::string("home");
    QTest::newRow("as a run") << std::string("runs/b") << std::string("home");
}

void PrivacyTest::anotherUsersLinkShowsNoPrivateFile()
{
    QFETCH(std::string, link);
    QFETCH(std::string, target);
    const ScratchFolder folder;
    folder.write("runs/a/log.jsonl", rowsOfLoss);
    folder.write("home/log.jsonl", rowsOfLoss);
    folder.write("home/config.json", R"({"diary": "confidential"})");
    ::chmod(folder.path().c_str(), 0755);
    ::chmod(folder.path("home/config.json").c_str(), 0600);
    if (!folder.linkAsAnotherUser(link, target))
        QSKIP("only root can make another user's link");
    const RemoteHost cluster;
    for (const std::string host : {"", "cluster:"}) {
        const std::string shown = everythingShownOf(folder, host);
        QVERIFY2(!contains(shown, "confidential") && contains(shown, "it is another user's link"), host.c_str());
    }

    // The user's own is followed.
    QVERIFY(::lchown(folder.path(link).c_str(), ::geteuid(), ::getegid()) == 0);
    for (const std::string host : {"", "cluster:"})
        QVERIFY2(contains(everythingShownOf(folder, host), "confidential"), host.c_str());
}

void PrivacyTest::anotherUsersLinkToWhatTheyCanReadIsFollowed()
{
    const ScratchFolder folder;
    folder.write("runs/a/log.jsonl", rowsOfLoss);
    folder.write("models/config.json", R"({"family": "published"})");
    for (const char* name : {"", "models", "models/config.json"})
        ::chmod(folder.path(name).c_str(), 0755);
    if (!folder.linkAsAnotherUser("runs/a/config.json", "models/config.json"))
        QSKIP("only root can make another user's link");
    QVERIFY(contains(runStepwatch({"export", folder.path("runs")}).output, "published"));
}

void PrivacyTest::aFileThatIsWrittenOverKeepsItsMode()
{
    const ScratchFolder folder;
    folder.write("runs/a/log.jsonl", rowsOfLoss);
    const auto privateFile = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
    for (const auto& [name, words] : std::map<std::string, std::vector<std::string>>{
             {"out.json", {"export", "--force", "-o", folder.path("out.json")}},
             {"out.html", {"report", "-o", folder.path("out.html")}},
             {"steps/metrics_step1.json", {"export", "--layout", "steps", "--force", "-o", folder.path("steps")}},
             {"runs/a/.stepwatch/policy.json", {"policy", "--disable"}}}) {
        folder.write(name, "{}");
        std::filesystem::permissions(folder.path(name), privateFile);
        std::vector<std::string> command = words;
        command.insert(command.begin() + 1, folder.path("runs/a"));
        QCOMPARE(runStepwatch(command).status, 0);
        QVERIFY2(folder.read(name) != "{}" && std::filesystem::status(folder.path(name)).permissions() == privateFile,
                 name.c_str());
    }
}

void PrivacyTest::aRemotePolicyKeepsItsModeAndGoesThroughNoOtherUsersLink()
{
    const RemoteHost host;
    const std::string policy = host.files.path("a/.stepwatch/policy.json");
    host.files.write("a/.stepwatch/policy.json", "{}");
    ::chmod(policy.c_str(), 0600);
    QCOMPARE(runStepwatch({"policy", host.url("a"), "--disable"}).status, 0);
    QVERIFY(std::filesystem::status(policy).permissions() == std::filesystem::perms(0600));

    if (!host.files.linkAsAnotherUser("b/.stepwatch", "a/.stepwatch"))
        QSKIP("only root can make another user's link");
    QVERIFY(contains(runStepwatch({"policy", host.url("b"), "--enable"}).errors, "another user's link"));
    QVERIFY(contains(host.files.read("a/.stepwatch/policy.json"), "false"));
}

STEPWATCH_TEST(PrivacyTest)
#include "privacy_test.moc"
