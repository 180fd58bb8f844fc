#include "stepwatch/control/recorder_status.h"
#include "tests/record/record_fixtures.h"

#include <QProcess>
#include <QThread>

#include <csignal>
#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

const char* const recordProgram = STEPWATCH_BIN_DIR "/stepwatch";

CommandResult recordInto(const ScratchFolder& folder, std::vector<std::string> arguments, const std::string& input = {})
{
    arguments.insert(arguments.begin(), {"record", folder.path()});
    return runCommand(recordProgram, arguments, input);
}

/// JSON lines, written with single quotes and `;` for legibility.
std::string typedLines(QString text)
{
    return text.replace('\'', '"').replace(';', '\n').toStdString() + "\n";
}

/// A recorder whose input stays open.
struct OpenRecorder : QProcess {
    OpenRecorder(const ScratchFolder& folder, const QStringList& arguments, const std::string& input)
    {
        // A test runner in the background ignores it, and the recorder would respect that.
        setChildProcessModifier([] { std::signal(SIGINT, SIG_DFL); });
        start(recordProgram, QStringList{"record", QString::fromStdString(folder.path())} + arguments);
        waitForStarted();
        send(input);
    }

    void send(const std::string& input)
    {
        write(input.data(), static_cast<qint64>(input.size()));
        while (bytesToWrite() > 0 && waitForBytesWritten()) {
        }
    }

    void sendSignal(int signal) const { ::kill(static_cast<pid_t>(processId()), signal); }
};

bool journalReaches(const ScratchFolder& folder, int step)
{
    const std::string line = "{\"step\": " + std::to_string(step) + ",";
    return QTest::qWaitFor([&] { return contains(folder.read(".stepwatch/launch-1.jsonl"), line); }, 60000);
}

} // namespace

class RecordTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase() { qputenv("RANK", "0"); }

    void savesMetricsAsUpstreamDoes_data() { addUpstreamRows("metric_saver"); }

    void savesMetricsAsUpstreamDoes()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        const Json& options = given["options"];
        const auto typed = [](const Json& value) {
            return QString::fromStdString(value.dump()).remove('[').remove(']').replace("null", "none").toStdString();
        };
        std::vector<std::string> arguments{"--save-interval", typed(options["save_interval"]), "--fixed-steps",
                                           typed(options["fixed_steps"])};
        for (const Json& glob : options["metrics_to_capture"])
            arguments.insert(arguments.end(), {"--capture", glob.get<std::string>()});
        const ScratchFolder folder;
        const auto result = recordInto(folder, arguments, joined(given["input"].get<std::vector<std::string>>(), "\n"));
        COMPARE_TEXT(result.errors, "");
        QCOMPARE(result.status, 0);
        COMPARE_TEXT(savedFiles(folder), listing(given["files"]));
    }

    void savesConfigsAsUpstreamDoes_data() { addUpstreamRows("config_saver"); }

    void savesConfigsAsUpstreamDoes()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        const Json& options = given["options"];
        std::vector<std::string> arguments{"--config-file", options.value("fname", "config.json"), "--data-paths-file",
                                           options.value("data_paths_fname", "")};
        if (options.contains("save_data_paths"))
            arguments.emplace_back(options["save_data_paths"] == true ? "--save-data-paths" : "--no-save-data-paths");
        const Json config{{"stepwatch", "config"}, {"config", given["config"]}, {"data_paths", given["data_paths"]}};
        const ScratchFolder folder;
        const std::string input = config.dump() + typedLines(";{'stepwatch': 'checkpoint', 'step': 10}");
        QCOMPARE(recordInto(folder, arguments, input).status, 0);
        COMPARE_TEXT(savedFiles(folder), listing(given["files"]));
    }

    void readsLines_data()
    {
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("saved");
        QTest::addColumn<QString>("warning");
        const QString good = ";{'step': 1, 'a': 1}";
        QTest::newRow("nested keys") << "{'step': 1, 'a': {'b': 2, 'c': 2.0}, 'd': 'x'}"
                                     << "{'a/b': 2, 'a/c': 2.0}"
                                     << "";
        QTest::newRow("another step key") << "{'iter': 5, 'a': 'NaN', 'b': true}"
                                          << "{'a': NaN, 'b': 1}"
                                          << "";
        QTest::newRow("a console line") << "step: 1 | a: 1.5K\rstep: 2 | b: 2"
                                        << "{'a': 1500.0, 'b': 2.0}"
                                        << "";
        QTest::newRow("reserved names") << "{'stepwatch': 'log', 'step': 1, 'metrics': {'step': 2, 'stepwatch': 3}}"
                                        << "{'step': 2, 'stepwatch': 3}"
                                        << "";
        QTest::newRow("a resume") << "{'step': 9, 'b': 1};{'stepwatch': 'resume', 'step': 0}" + good << "{'a': 1}"
                                  << "";
        const auto unusable = [&](const char* name, const char* line, const char* warning) {
            QTest::newRow(name) << line + good << "{'a': 1}" << warning;
        };
        unusable("prose", "hello;;again", "2 lines not recorded");
        unusable("broken JSON", "{'step': 0, 'b'", "line 1");
        unusable("no step", "{'b': 1}", "it has no \"step\"");
        unusable("half a step", "{'step': 0.5, 'b': 1}", "step: use a whole number");
        unusable("an unknown control line", "{'stepwatch': 'begin'}", "'begin' is not one of");
        unusable("a bad field", "{'stepwatch': 'config', 'data_paths': [1]}", "data_paths: use a list");
        unusable("a bad ending", "{'stepwatch': 'finish', 'how': 'well'}", "how: use");
        unusable("a bad tag", "{'stepwatch': 'description', 'tags': 'one'}", "tags: use a list");
        unusable("no axis", "{'stepwatch': 'axis', 'pattern': '*'}", "axis: use a string");
        unusable("no summary", "{'stepwatch': 'summary', 'values': 1}", "values: use an object");
        unusable("drops", "{'stepwatch': 'dropped', 'count': 3}", "3 records dropped");
        QTest::newRow("after the end") << good + ";{'stepwatch': 'finish'};{'step': 2, 'a': 2}"
                                       << "{'a': 1}"
                                       << "after the finish";
    }

    void readsLines()
    {
        QFETCH(QString, input);
        QFETCH(QString, saved);
        QFETCH(QString, warning);
        const ScratchFolder folder;
        const CommandResult result = recordInto(folder, {}, typedLines(input));
        QCOMPARE(result.status, 0);
        COMPARE_TEXT(folder.read("metrics.json") + "\n", typedLines(saved));
        VERIFY_CONTAINS(result.errors, warning.toStdString());
        QCOMPARE(result.errors.empty(), warning.isEmpty());
    }

    void controlLinesReachTheViewer()
    {
        const ScratchFolder folder;
        folder.write("settings.yaml", "lr: 3\n");
        recordInto(folder, {"--config", folder.path("settings.yaml")},
                   typedLines("{'stepwatch': 'start', 'total_steps': 9};"
                              "{'stepwatch': 'log', 'step': 1, 'time': 1700000000.5, 'metrics': {'loss': 1}};"
                              "{'stepwatch': 'checkpoint', 'step': 1, 'path': 'best'};"
                              "{'stepwatch': 'artifact', 'path': 'm.pt', 'kind': 'model'}"));
        const RunPtr run = runIn(folder);
        QCOMPARE(run->find("loss")->points.time(0) - 1700000000, 0.5);
        QVERIFY(run->details->totalSteps == 9);
        COMPARE_TEXT(run->details->markers.at(0).text, "m.pt");
        COMPARE_TEXT(folder.read("best/config.json"), "{\"lr\": 3}");
    }

    void aRunIsDescribedAndSummedUp()
    {
        const ScratchFolder folder;
        recordInto(folder, {"--save-interval", "1"},
                   typedLines("{'stepwatch': 'description', 'name': 'base', 'group': 'g', 'tags': ['t'], 'notes': 'n'};"
                              "{'step': 1, 'val': {'a': 1}, 'loss': 2};"
                              "{'stepwatch': 'axis', 'pattern': 'val/*', 'axis': 'epoch'};"
                              "{'step': 2, 'val': {'b': 1}, 'epoch': 0};"
                              "{'stepwatch': 'summary', 'values': {'gone': 1}};"
                              "{'stepwatch': 'summary', 'values': {'best': 7, 'loss': 1.5}}"));
        const RunPtr run = runIn(folder);
        const RunDetails& details = *run->details;
        COMPARE_TEXT(run->name + details.group + details.tags.at(0) + details.notes, "basegtn");
        COMPARE_TEXT(run->find("val/a")->axis + run->find("val/b")->axis + run->find("loss")->axis, "epochepoch");
        COMPARE_TEXT(folder.read("metrics.json") + "\n",
                     typedLines("{'val/a': 1, 'loss': 1.5, 'val/b': 1, 'epoch': 0, 'best': 7}"));
        QVERIFY(!contains(folder.read(stepFile(2)), "best"));
        QCOMPARE(details.finalValues.size(), 5U);
    }

    void theInputDecidesTheEnding_data()
    {
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("ending");
        QTest::newRow("no word") << ""
                                 << "stopped: ";
        QTest::newRow("a finish") << "{'stepwatch': 'finish'}"
                                  << "finished: ";
        QTest::newRow("a broken promise") << "{'stepwatch': 'start'}"
                                          << "crashed: the trainer went away without finishing";
        QTest::newRow("an end short of the plan")
            << "{'stepwatch': 'config', 'total_steps': 9};{'stepwatch': 'finish', 'asked': false}"
            << "stopped: it closed after step 2 of 9";
        QTest::newRow("a reason") << "{'stepwatch': 'finish', 'how': 'crashed', 'reason': 'NaN'}"
                                  << "crashed: NaN";
    }

    void theInputDecidesTheEnding()
    {
        QFETCH(QString, input);
        QFETCH(QString, ending);
        const ScratchFolder folder;
        QCOMPARE(recordInto(folder, {}, rows(1, 2) + typedLines(input)).status, 0);
        COMPARE_TEXT(endingOf(runIn(folder)), ending.toStdString());
    }

    void aCommandsExitDecidesTheEnding_data()
    {
        QTest::addColumn<QString>("last");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("ending");
        QTest::newRow("success") << "true" << 0 << "finished: ";
        QTest::newRow("failure") << "exit 7" << 7 << "crashed: exit status 7";
        QTest::newRow("success short of the plan") << R"(echo '{"stepwatch": "config", "total_steps": 9000}' >&2)" << 0
                                                   << "stopped: it closed after step 5,000 of 9,000";
        QTest::newRow("killed") << "kill -9 $$" << -1 << "crashed: signal 9";
        QTest::newRow("terminated") << "kill $$" << -1 << "stopped: signal 15";
        QTest::newRow("a worker holds the pipes") << "(while [ -d $2 ]; do sleep 1; done) &" << 0 << "finished: ";
    }

    void aCommandsExitDecidesTheEnding()
    {
        QFETCH(QString, last);
        QFETCH(int, status);
        QFETCH(QString, ending);
        const ScratchFolder folder;
        const std::string script = "cat; echo \"$0 $1\" >&2; " + last.toStdString();
        const auto result =
            recordInto(folder, {"--", "sh", "-c", script, "[a,b]", "export", folder.path()}, rows(1, 5000));
        QCOMPARE(result.status, status);
        QVERIFY(result.output == rows(1, 5000));
        QVERIFY(result.errors.starts_with("[a,b] export\n"));
        QCOMPARE(lossOutline(runIn(folder)), "1-5000=1");
        VERIFY_CONTAINS(endingOf(runIn(folder)), ending.toStdString());
    }

    void theOutputIsPassedOnWhateverBefallsTheRecorder_data()
    {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QString>("warning");
        QTest::newRow("it is killed") << "KILL"
                                      << "died of signal 9";
        QTest::newRow("it freezes") << "STOP"
                                    << "not keeping up";
    }

    void theOutputIsPassedOnWhateverBefallsTheRecorder()
    {
        QFETCH(QString, fault);
        QFETCH(QString, warning);
        const ScratchFolder folder;
        // The lock's file names the process that records. The padding is more than may wait for it.
        const std::string trainer = R"sh(
            echo 'step: 1 | loss: 1'
            until grep -qs '"step": 1' $0/.stepwatch/launch-1.jsonl; do sleep 0.01; done
            recorder=$(sed 's/.*"pid"://; s/}//' $0/.stepwatch/recorder.lock)
            kill -$1 $recorder
            yes "$(printf %1023s)" | head -n 70000
            kill -CONT $recorder 2>/dev/null
            until grep -qs '"step": 3' $0/.stepwatch/launch-*; do echo 'step: 3 | loss: 1'; sleep 0.01; done
            exit 4)sh";
        const auto result =
            runCommand("bash", {"-c", "set -o pipefail; \"$@\" | grep -c '^ *$'", "bash", recordProgram, "record",
                                folder.path(), "--", "sh", "-c", trainer, folder.path(), fault.toStdString()});
        QCOMPARE(result.status, 4);
        COMPARE_TEXT(result.output, "70000\n");
        VERIFY_CONTAINS(result.errors, warning.toStdString());
        const RunPtr run = runIn(folder);
        QCOMPARE(lossOutline(run), "1=1 3=1");
        QVERIFY(run->status->dropped > 0);
        COMPARE_TEXT(endingOf(run), "crashed: exit status 4");
    }

    void theFilesAreFinishedWhenThePassingOnIsKilled()
    {
        const ScratchFolder folder;
        OpenRecorder recorder(folder, {"--", "cat"}, rows(1, 2) + "step: 3 | loss: 1");
        QVERIFY(journalReaches(folder, 2));
        recorder.kill();
        QVERIFY(QTest::qWaitFor([&] { return contains(folder.read(".stepwatch/status.json"), R"("ended": true)"); },
                                60000));
        QCOMPARE(lossOutline(runIn(folder)), "1-2=1");
        VERIFY_CONTAINS(endingOf(runIn(folder)), "crashed: stepwatch record was killed");
    }

    void aSignalIsHandedToTheCommand()
    {
        const ScratchFolder folder;
        const QString script = "trap 'echo step: 2 \\| loss: 1; exit 5' TERM; echo step: 1 \\| loss: 1; "
                               "while [ -d $0 ]; do sleep 0.05; done";
        OpenRecorder recorder(folder, {"--", "sh", "-c", script, QString::fromStdString(folder.path())}, {});
        QVERIFY(journalReaches(folder, 1));
        recorder.sendSignal(SIGTERM);
        QVERIFY(recorder.waitForFinished());
        QCOMPARE(recorder.exitCode(), 5);
        QCOMPARE(lossOutline(runIn(folder)), "1-2=1");
    }

    void aSignalLeavesWholeFiles_data()
    {
        QTest::addColumn<int>("number");
        QTest::addColumn<bool>("started");
        QTest::newRow("SIGINT stops it") << SIGINT << false;
        QTest::newRow("SIGTERM stops it") << SIGTERM << false;
        QTest::newRow("after start it outlives SIGINT") << SIGINT << true;
        QTest::newRow("after start it outlives SIGTERM") << SIGTERM << true;
    }

    void aSignalLeavesWholeFiles()
    {
        QFETCH(int, number);
        QFETCH(bool, started);
        const ScratchFolder folder;
        OpenRecorder recorder(folder, {}, typedLines(started ? "{'stepwatch': 'start'}" : "") + rows(1, 1));
        QVERIFY(journalReaches(folder, 1));
        recorder.sendSignal(number);
        if (started) {
            recorder.send(rows(2, 2));
            QVERIFY(journalReaches(folder, 2));
            recorder.send(rows(3, 3, 3) + typedLines("{'stepwatch': 'finish'}"));
            recorder.closeWriteChannel();
        }
        QVERIFY(recorder.waitForFinished());
        COMPARE_TEXT(folder.read("metrics.json"), lossOf(started ? 3 : 1));
        VERIFY_CONTAINS(endingOf(runIn(folder)), started ? "finished" : "stopped: signal");
    }

    void survivesItsStreams_data()
    {
        QTest::addColumn<QString>("script");
        QTest::newRow("closed streams") << "\"$0\" record \"$1\" >&- 2>&-";
        QTest::newRow("nobody reads the warnings") << "exec 3<&0; { \"$0\" record \"$1\" <&3 2>&1; } | true";
        QTest::newRow("nobody reads the command") << "\"$0\" record \"$1\" -- cat | true";
    }

    void survivesItsStreams()
    {
        QFETCH(QString, script);
        const ScratchFolder folder;
        runCommand("sh", {"-c", script.toStdString(), recordProgram, folder.path()},
                   rows(1, 5000) + typedLines("{'no': 'step'}") + rows(5001, 5002));
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(outline(loaded.problems), "");
        QCOMPARE(lossOutline(loaded.runs.at(0)), "1-5002=1");
    }

    void saysWhatIsWrong_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<int>("status");
        for (const char* misuse :
             {"--save-interval 0", "--history-interval soon", "--fixed-steps 1,x", "--step-file {epoch}",
              "--final-file ../m", "--config-file /c", "--data-paths-file ..", "--config missing.json", "--rank -1",
              "--enable --disable", "--capture a --capture-all", "--"})
            QTest::newRow(misuse) << misuse << 2;
        QTest::newRow("no such command") << "-- /missing/trainer" << 127;
    }

    void saysWhatIsWrong()
    {
        QFETCH(QString, arguments);
        QFETCH(int, status);
        std::vector<std::string> words;
        for (const QString& word : arguments.split(' '))
            words.push_back(word.toStdString());
        const ScratchFolder folder;
        const CommandResult result = recordInto(folder, words);
        QCOMPARE(result.status, status);
        VERIFY_CONTAINS(result.errors, words.at(status == 2 ? 0 : 1));
        QCOMPARE(folder.has(".stepwatch"), status != 2);
    }

    void anUnwritableFolderWarnsFirstAndLastAndTheCommandGoesOn()
    {
        const ScratchFolder folder;
        folder.write("file", "");
        std::vector<std::string> arguments{"record", folder.path("file/run"), "--save-interval", "1"};
        QCOMPARE(runCommand(recordProgram, arguments, rows(1, 50)).status, 1);
        arguments.insert(arguments.end(), {"--", "cat"});
        const CommandResult result = runCommand(recordProgram, arguments, rows(1, 50));
        QCOMPARE(result.status, 0);
        COMPARE_TEXT(result.output, rows(1, 50));
        QCOMPARE(std::ranges::count(result.errors, '\n'), 2);
        VERIFY_CONTAINS(result.errors, "50 records dropped in all");
    }

    void aGivenRankWritesNothingAndIsTold()
    {
        const ScratchFolder folder;
        const CommandResult result = recordInto(folder, {"--rank", "1"}, rows(1, 2) + "prose\n");
        QCOMPARE(result.status, 0);
        VERIFY_CONTAINS(result.errors, "nothing is recorded in " + folder.path());
        QVERIFY(!contains(result.errors, "prose") && std::filesystem::is_empty(folder.path()));
    }

    void exclusionWinsAndSparesMetricsThatComeLater()
    {
        const ScratchFolder folder;
        const CommandResult result =
            recordInto(folder, {"--capture", "*/*", "--exclude", "debug/*", "--exclude", "*/tokens"},
                       R"({"stepwatch": "axis", "pattern": "*", "axis": "train/tokens"}
{"step": 1, "train": {"loss": 2, "tokens": 8}, "debug": {"a": 1}}
{"step": 2, "eval": {"loss": 3}}
)");
        COMPARE_TEXT(folder.read("metrics.json"), R"({"train/loss": 2, "eval/loss": 3})");
        VERIFY_CONTAINS(result.errors, "leaves out “train/tokens”, which is an x axis");
        const auto edit = [&](const std::string& flag) {
            return runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"policy", folder.path(), flag});
        };
        VERIFY_CONTAINS(edit("--exclude=train/t*").errors, "which is an x axis");
        const CommandResult cleared = edit("--exclude-none");
        COMPARE_TEXT(cleared.errors, "");
        VERIFY_CONTAINS(cleared.output, "*/*; no step files");
        VERIFY_CONTAINS(folder.read(".stepwatch/policy.json"), R"("version": 2)");
    }

    void carriesOnAfterTwoHundredKills()
    {
        const ScratchFolder folder;
        std::mt19937 random(3);
        int last = 0;
        int launches = 0;
        const auto input = [&] {
            return typedLines(QString("{'stepwatch': 'start', 'resume_step': %1}").arg(last)) +
                   rows(last + 1, last + 600);
        };
        for (int round = 0; round < 200; ++round) {
            const std::string journal = ".stepwatch/launch-" + std::to_string(launches + 1) + ".jsonl";
            OpenRecorder recorder(folder, {"--save-interval", "50"}, input());
            // Most kills wait for the writing to begin, so that a slow machine does not test start-up alone.
            while (round % 4 != 0 && !folder.has(journal) && !recorder.waitForFinished(1)) {
            }
            QThread::usleep(random() % (round % 4 == 0 ? 30000 : 6000));
            recorder.kill();
            QVERIFY(recorder.waitForFinished());
            launches += folder.has(journal) ? 1 : 0;
            const std::string text = folder.read(journal);
            auto lines = split(text, '\n');
            for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
                const auto entry = parseJson(lines[i]);
                QVERIFY(entry);
                last = entry->value("step", last);
            }
            QVERIFY(!folder.has(".stepwatch/status.json") || parseJson(folder.read(".stepwatch/status.json")));
        }
        QVERIFY(last > 0);
        for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
            if (entry.path().extension() == ".json")
                COMPARE_TEXT(wholeText(entry.path()), lossOf(1));
        }
        QCOMPARE(recordInto(folder, {}, input() + typedLines("{'stepwatch': 'finish'}")).status, 0);
        const RunPtr run = runIn(folder);
        QCOMPARE(lossOutline(run), QString("1-%1=1").arg(last + 600));
        COMPARE_TEXT(endingOf(run), "finished: ");
    }
};

STEPWATCH_TEST(RecordTest)
#include "record_test.moc"
