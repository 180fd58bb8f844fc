#include "stepwatch/base/text/text.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Qt's parser is strict, and shares no code with the writer under test.
QJsonArray runsIn(const std::string& json)
{
    return QJsonDocument::fromJson(QByteArray::fromStdString(json))["runs"].toArray();
}

/// As `a: loss 1 2 (2 3), lr 1; b: loss 5`, with abandoned branches in brackets.
QString exportedSteps(const std::string& json)
{
    const auto steps = [](const QJsonValue& series) { return series["step"].toVariant().toStringList().join(' '); };
    QStringList runs;
    for (const QJsonValue run : runsIn(json)) {
        QStringList metrics;
        for (const QString& name : run["metrics"].toObject().keys()) {
            metrics << name + " " + steps(run["metrics"][name]);
            for (const QJsonValue branch : run["metrics"][name]["abandoned"].toArray())
                metrics.last() += " (" + steps(branch) + ")";
        }
        runs << run["name"].toString() + ": " + metrics.join(", ");
    }
    return runs.join("; ");
}

} // namespace

class ListAndExportTest : public QObject {
    Q_OBJECT

private slots:
    void init();
    void filtersTheExport_data();
    void filtersTheExport();
    void saysWhatIsWrong_data();
    void saysWhatIsWrong();
    void aChosenSourceWins();
    void onlyALogBesideRankZerosIsAnEcho();
    void theOutputsNameChoosesTheLayout();
    void addsConfigColumns();
    void aGzipFileIsCompressed();
    void saysHowManyPointsWereRolledBack();
    void listsRunsAsJson();
    void listsOneRunsMetrics();
    void aRunWithOnlyFinalValuesShowsThem();
    void oddNamesStayText();
    void overwritesOnlyWhenForced();
    void aWriteThatFailsLeavesNoPartialFile();
    void anExportOpensAgain();

private:
    /// Words are split at spaces, and one that starts with `@` is a path in the scratch folder.
    CommandResult run(const QString& line) const
    {
        std::vector<std::string> words;
        for (const QString& word : line.split(' '))
            words.push_back(word.startsWith('@') ? m_folder->path(word.mid(1).toStdString()) : word.toStdString());
        return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
    }

    std::optional<ScratchFolder> m_folder;
};

void ListAndExportTest::init()
{
    m_folder.emplace();
    m_folder->write("runs/a2/train.log",
                    "step: -2 | loss: 4 | lr: 1\nstep: 1 | loss: nan\nstep: 2 | loss: 9\n"
                    "step: 3 | loss: 9\nstep: 1 | loss: nan\nstep: 2 | loss: 2\nstep: 1000 | loss: 3\n");
    m_folder->write("runs/a10/metrics_step5.json", "{\"loss\": 1, \"x[d=1]\": 2}");
    m_folder->write("runs/a10/metrics.json", "{\"loss\": 0.5}");
}

void ListAndExportTest::filtersTheExport_data()
{
    QTest::addColumn<QString>("options");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* behaviour, const char* options, const char* expected) {
        QTest::newRow(behaviour) << options << expected;
    };
    row("everything, in natural order", "-o -", "a2: loss -2 1 2 1000, lr -2; a10: loss 5, x[d=1] 5");
    row("a glob", "-m l[r]", "a2: lr -2; a10: ");
    row("a glob that is one set", "--run [a]2 --exclude [l]os[s] -m lr", "a2: lr -2");
    row("a name with brackets, as typed", "-m x[d=1] --run a10", "a10: x[d=1] 5");
    row("globs add up", "-m lr -m x*", "a2: lr -2; a10: x[d=1] 5");
    row("exclusion wins", "-m l* --exclude loss --run a2", "a2: lr -2");
    row("both bounds are inclusive", "--run a2 -m loss --from 1 --to 2", "a2: loss 1 2");
    row("a bound may be negative", "--run a2 -m loss --to -2", "a2: loss -2");
    row("or have a suffix", "--run a2 -m loss --from 1k", "a2: loss 1000");
    row("every keeps divisible steps", "--run a2 -m loss --every 2", "a2: loss -2 2 1000");
    row("abandoned branches", "--run a2 -m loss --abandoned", "a2: loss -2 1 2 1000 (1 2 3)");
    row("which are filtered too", "--run a2 -m loss --abandoned --from 3", "a2: loss 1000 (3)");
}

void ListAndExportTest::filtersTheExport()
{
    QFETCH(QString, options);
    const CommandResult result = run("export @runs " + options);
    QVERIFY2(std::ranges::count(result.errors, '\n') == (contains(result.errors, "rolled back") ? 1 : 0),
             result.errors.c_str());
    QCOMPARE(result.status, 0);
    QTEST(exportedSteps(result.output), "expected");
}

void ListAndExportTest::saysWhatIsWrong_data()
{
    QTest::addColumn<QString>("line");
    QTest::addColumn<int>("status");
    QTest::addColumn<QString>("message");
    const auto row = [](const char* behaviour, const char* line, int status, const char* message) {
        QTest::newRow(behaviour) << line << status << message;
    };
    row("a missing path", "ls @nowhere", 1, "nowhere: no such file or folder");
    row("one missing path of two", "export @nowhere @runs", 0, "nowhere: no such file or folder");
    row("a folder with no runs", "export @notes", 1, "notes: no runs found");
    row("a file of no known format", "ls @notes/a.txt", 1, "a.txt: no metrics found");
    row("an empty file", "ls @notes/empty.jsonl", 1, "empty.jsonl: the file is empty");
    row("a damaged file among good ones", "export @damaged", 0, "metrics_step2.json: column 8: the JSON is cut short");
    row("a mistyped metric", "export @runs -m los", 1, "no metric matches 'los'; did you mean 'loss'?");
    row("one mistyped metric of two", "export @runs -m los -m lr", 0, "warning: no metric matches 'los'");
    row("a config key that no run has", "export @runs --layout csv --config x", 1, "no config key matches 'x'");
    row("config columns with no table", "export @runs --config x", 2, "the series layout has no columns");
    row("a mistyped run", "export @runs --run zzz", 1, "no run matches 'zzz'");
    row("a mistyped exclusion", "export @runs --exclude los", 0, "warning: no metric matches 'los'; did you mean");
    row("a metric of another run", "export @runs --run a10 -m lr", 1, "stepwatch: no metric matches 'lr'");
    row("steps that no run has", "export @runs --from 1M", 0, "warning: no point passes the filters");
    row("a mistyped folder", "ls @runs/a100", 1, "a100: no such file or folder; did you mean 'a10'?");
    row("a path before the command", "@runs ls @runs", 2, "the command comes first");
    row("a trainer without the dashes", "record @new python train.py", 2, "-- before");
    row("runs with no config to compare", "diff @runs", 0, "warning: a2 has no config");
    row("an edit for a folder that is not there", "policy @rusn --disable", 0, "rusn yet; the policy waits");
    row("a mistyped folder to steer", "policy @runs/a100", 1, "no such folder; did you mean 'a10'?");
    row("or to watch", "@runs/a100", 1, "no such file or folder; did you mean 'a10'?");
    row("or to watch with no window", "watch @runs/a100", 1, "no such file or folder; did you mean 'a10'?");
    row("or to send to", "send @runs/a100 stop", 1, "no such folder; did you mean 'a10'?");
    row("a file to send to", "send @notes/a.txt stop", 1, "this takes a run's folder");
    row("a glob to rank by", "rank @runs -m l*", 1, "not a glob");
    row("a negative wait", "policy @runs --wait -1", 2, "--wait: use seconds from 0 up");
    row("no deviations", "check @runs --sigmas 0", 2, "--sigmas: ");
    row("deviations that are no number", "check @runs --sigmas nan", 2, "--sigmas: ");
    row("a window of one value", "check @runs --window 1", 2, "--window: ");
    row("a mistyped command", "exprot @runs", 1, "did you mean 'stepwatch export'?");
    row("a folder in the way", "export @runs -o @notes --force", 1, "notes: this export is a file");
    row("a file in the way", "export @runs -o @notes/a.txt/out.json", 1, "cannot create the folder");
    row("no path", "ls", 2, "PATH");
    row("an unknown option", "ls @runs --jsn", 2, "--jsn");
    row("an unknown layout", "export @runs --layout xml", 2, "--layout");
    row("an unknown source", "export @runs --source xml", 2, "--source");
    row("every 0", "export @runs --every 0", 2, "--every: use 1 or more");
    row("a fractional step", "export @runs --from 1.5", 2, "'1.5' is not a whole number of steps");
    row("crossed bounds", "export @runs --from 2 --to 1", 2, "--from is after --to");
    row("abandoned points in step files", "export @runs --abandoned --layout steps", 2,
        "use series, jsonl, csv or tsv");
    row("a spreadsheet", "export @runs -o @out.xlsx", 2,
        "cannot write .xlsx files; name it .json, .jsonl, .csv or .tsv");
    row("whatever the layout", "export @runs --layout csv -o @out.parquet.gz", 2, "cannot write .parquet files");
    row("an archive of step files", "export @runs --layout steps -o @out.zip", 2, "cannot be an archive");
    row("a figure of another kind", "plot @runs -o @out.svg.gz", 2, "name the figure .png, .svg or .pdf");
    row("a report of another kind", "report @runs -o @out.pdf", 2, "name the report .html");
    row("an escape in an argument", "report @runs -o @\x1b[2J.pdf", 2, " [2J.pdf");
    row("a folder to standard output", "export @runs --layout steps", 2, "name one with -o");
}

void ListAndExportTest::saysWhatIsWrong()
{
    QFETCH(QString, line);
    QFETCH(int, status);
    QFETCH(QString, message);
    m_folder->write("notes/a.txt", "hello\n");
    m_folder->write("notes/empty.jsonl", "");
    m_folder->write("damaged/metrics_step1.json", "{\"a\": 1}");
    m_folder->write("damaged/metrics_step2.json", "{\"a\": 1");

    const CommandResult result = run(line);
    QVERIFY2(contains(result.errors, message.toStdString()), result.errors.c_str());
    QCOMPARE(result.status, status);
    QVERIFY(result.output.empty() == (status != 0));
    if (status == 0 && line.startsWith("export"))
        QVERIFY(!runsIn(result.output).isEmpty());
}

void ListAndExportTest::aChosenSourceWins()
{
    m_folder->write("runs/a10/train.log", "step: 5 | loss: 7\n");
    const auto lastLoss = [&](const char* line) {
        return runsIn(run(line).output).at(0)["metrics"]["loss"]["last"].toDouble();
    };
    QCOMPARE(lastLoss("ls @runs/a10 --json"), 1.0);
    QCOMPARE(lastLoss("ls @runs/a10 --json --source console"), 7.0);
}

void ListAndExportTest::onlyALogBesideRankZerosIsAnEcho()
{
    for (const char* name : {"lora_rank8", "lora_rank16", "a-rank0", "a-rank12", "b-rank00", "b-rank03"})
        m_folder->write("ranks/" + std::string(name) + ".log", "step: 1 | loss: 3\n");
    QCOMPARE(exportedSteps(run("export @ranks").output),
             "a-rank0: loss 1; b-rank00: loss 1; lora_rank8: loss 1; lora_rank16: loss 1");
}

void ListAndExportTest::theOutputsNameChoosesTheLayout()
{
    QCOMPARE(run("export @runs/a10 -m loss -o @out.CSV").status, 0);
    QCOMPARE(m_folder->read("out.CSV").c_str(), "step,loss\n5,1.0\n");
    QCOMPARE(run("export @runs/a10 -m loss -o @out.tsv").status, 0);
    QCOMPARE(m_folder->read("out.tsv").c_str(), "step\tloss\n5\t1.0\n");
    QCOMPARE(run("export @runs/a10 -m loss -o @lr0.001").status, 0);
    QCOMPARE(exportedSteps(m_folder->read("lr0.001")), "a10: loss 5");
    QCOMPARE(run("export @runs/a10 -m loss -o @out.jsonl --layout series").status, 0);
    QCOMPARE(exportedSteps(m_folder->read("out.jsonl")), "a10: loss 5");
}

void ListAndExportTest::addsConfigColumns()
{
    m_folder->write("sweep/a/config.json", R"({"optim": {"lr": -0.5}, "note": "=1,2", "depth": 3, "api_key": "abc"})");
    m_folder->write("sweep/b/config.json", R"({"optim": {"lr": 2}, "depth": 3, "api_key": "xyz"})");
    for (const std::string name : {"a", "b"})
        m_folder->write("sweep/" + name + "/log.csv", "step,loss\n1,9\n2,8\n");
    QCOMPARE(run("export @sweep --layout csv --to 1 --config differing").output,
             "run,config.note,config.optim.lr,step,loss\na,\"'=1,2\",-0.5,1,9.0\nb,,2,1,9.0\n");
    QCOMPARE(run("export @sweep/a --layout jsonl --to 1 --config lr,d* --config api_key,depth").output,
             R"({"config.optim.lr": -0.5, "config.depth": 3, "config.api_key": "[redacted]", "step": 1, "loss": 9.0})"
             "\n");
    QCOMPARE(run("export @sweep --config differing -o @both.csv").status, 0);
    QCOMPARE(exportedSteps(run("export @both.csv -m loss").output), "a: loss 1 2; b: loss 1 2");

    m_folder->write("sweep/a/log.csv", "step,loss\n1,9\n2,8\n3,7\n4,6\n2,5\n3,4\n");
    for (const QString file : {"resumed.csv", "resumed.jsonl"}) {
        QCOMPARE(run("export @sweep/a --abandoned --config lr -o @" + file).status, 0);
        QCOMPARE(exportedSteps(run("export --abandoned -m loss @" + file).output), "resumed: loss 1 2 3 (2 3 4)");
        QVERIFY(run("export --abandoned --layout csv -m loss @" + file).output.find("4,true,6.0") != std::string::npos);
    }
}

void ListAndExportTest::aGzipFileIsCompressed()
{
    // Long enough to be written in several pieces.
    std::string table = "step,loss\n";
    for (std::uint64_t step = 1; step <= 60'000; ++step)
        table += std::to_string(step) + "," + std::to_string(step * step * 7919 % 1'000'003) + ".5\n";
    m_folder->write("long.csv", table);
    QCOMPARE(run("export @long.csv -o @out.csv.gz").status, 0);
    const CommandResult unzipped = runCommand("gzip", {"-dc", m_folder->path("out.csv.gz")});
    QVERIFY(unzipped.status == 0 && unzipped.output == table);
}

void ListAndExportTest::saysHowManyPointsWereRolledBack()
{
    const CommandResult retry = run("export @runs --from 2 --to 3");
    QVERIFY(contains(retry.errors, "2 points that a resume rolled back are left out; pass --abandoned"));
    QCOMPARE(runsIn(retry.output).at(0)["abandoned_points"].toInt(-1), 2);
    QCOMPARE(runsIn(retry.output).at(1)["abandoned_points"].toInt(-1), 0);
    QCOMPARE(run("export @runs --from 4").errors.c_str(), "");
    QCOMPARE(runsIn(run("export @runs --abandoned").output).at(0)["abandoned_points"].toInt(-1), 0);
    const CommandResult spike = run("export @runs/a2 -m loss --from 3 --to 3 --abandoned --layout csv");
    QCOMPARE((spike.errors + spike.output).c_str(), "step,abandoned,loss\n3,true,9.0\n");
}

void ListAndExportTest::listsRunsAsJson()
{
    const QJsonArray runs = runsIn(run("ls @runs --json").output);
    QCOMPARE(runs.size(), 2);
    QCOMPARE(runs[0]["name"].toString(), "a2");
    QCOMPARE(runs[0]["last_step"].toInteger(), 1000);
    QCOMPARE(runs[0]["metrics"]["loss"].toObject(), QJsonObject({{"points", 4}, {"last", 3}, {"min", 2}, {"max", 4}}));
    QCOMPARE(runs[1]["state"].toString(), "finished");
    QCOMPARE(runs[1]["path"].toString().toStdString(), m_folder->path("runs/a10"));
}

void ListAndExportTest::listsOneRunsMetrics()
{
    QCOMPARE(run("ls @runs/a10").output.c_str(), "RUN  STATE     LAST STEP  METRICS  POINTS\n"
                                                 "a10  finished  5          2        2\n\n"
                                                 "METRIC  POINTS  LAST  MIN  MAX\n"
                                                 "loss    1       1     1    1\n"
                                                 "x[d=1]  1       2     2    2\n\n"
                                                 "The step is the number in each file's name.\n");
}

void ListAndExportTest::aRunWithOnlyFinalValuesShowsThem()
{
    m_folder->write("ended/metrics.json", "{\"loss\": 0.5}");
    const CommandResult listing = run("ls @ended");
    QVERIFY(contains(listing.output, "loss    final only  0.5"));
    QVERIFY(contains(listing.output, "no curves"));
    const QJsonValue exported = runsIn(run("export @ended -m loss").output).at(0);
    QCOMPARE(exported["final"]["loss"].toDouble(), 0.5);
    QCOMPARE(exported["metrics"], QJsonValue(QJsonObject()));
}

void ListAndExportTest::oddNamesStayText()
{
    const QStringList names{"../x", "<b>x</b>", "=1+1", "MAP@k", "a\"\\b", "red\x1b[31m\nline", "é😀"};
    QJsonObject values;
    for (const QString& name : names)
        values[name] = 1;
    m_folder->write("odd/\x1b[2J\xFF/metrics_step1.json", QJsonDocument(values).toJson().toStdString());
    for (const char* line : {"export @odd", "ls @odd --json"})
        QCOMPARE(runsIn(run(line).output).at(0)["metrics"].toObject().keys(), names);
    const std::string table = run("ls @odd").output;
    // Qt cannot remove a folder whose name is not UTF-8.
    std::filesystem::remove_all(m_folder->path("odd"));
    QVERIFY(contains(table, "red [31m line") && !contains(table, "\x1b"));
}

void ListAndExportTest::overwritesOnlyWhenForced()
{
    m_folder->write("out.json", "old");
    const CommandResult refused = run("export @runs -o @out.json");
    QCOMPARE(refused.status, 1);
    QVERIFY(contains(refused.errors, "--force"));
    QCOMPARE(m_folder->read("out.json").c_str(), "old");
    QCOMPARE(run("export @runs -o @out.json --force").status, 0);
    QCOMPARE(exportedSteps(m_folder->read("out.json")), exportedSteps(run("export @runs").output));
}

void ListAndExportTest::aWriteThatFailsLeavesNoPartialFile()
{
    std::string log;
    for (int step = 0; step < 2000; ++step)
        log += "step: " + std::to_string(step) + " | loss: 1\n";
    m_folder->write("long.log", log);
    m_folder->write("to/out.json", "old");
    const CommandResult result =
        runCommand("/bin/sh", {"-c", "ulimit -f 2 && exec \"$@\"", "sh", STEPWATCH_BIN_DIR "/stepwatch", "export",
                               m_folder->path("long.log"), "--force", "-o", m_folder->path("to/out.json")});
    QCOMPARE(result.status, 1);
    QVERIFY2(contains(result.errors, "out.json: cannot write: File too large"), result.errors.c_str());
    QCOMPARE(m_folder->read("to/out.json").c_str(), "old");
    QCOMPARE(QDir(m_folder->path("to").c_str()).entryList(QDir::Files | QDir::Hidden), QStringList{"out.json"});
}

void ListAndExportTest::anExportOpensAgain()
{
    // Lists without steps, beside metrics that have them.
    m_folder->write("runs/a10/samples.json", R"({"parameters": {}, "steps": 2, "kl": [3, 2]})");
    QCOMPARE(run("export @runs -o @new/out.json").status, 0);
    const QJsonArray first = runsIn(m_folder->read("new/out.json"));
    const QJsonArray second = runsIn(run("export @new/out.json").output);
    QCOMPARE(second.size(), 2);
    QVERIFY(first[1]["metrics"]["kl"]["indexed"].toBool());
    for (const qsizetype i : {0, 1}) {
        QCOMPARE(second[i]["metrics"], first[i]["metrics"]);
        QCOMPARE(second[i]["final"], first[i]["final"]);
    }
}

STEPWATCH_TEST(ListAndExportTest)
#include "list_and_export_test.moc"
