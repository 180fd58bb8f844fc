#include "stepwatch/base/json/json_writer.h"
#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Lets a fixture be written with apostrophes for quotes.
std::string withQuotes(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string asUtf16(std::string_view ascii)
{
    std::string bytes = "\xFF\xFE";
    for (const char c : ascii)
        bytes.append({c, '\0'});
    return bytes;
}

void fileRow(const char* behaviour, const char* name, const std::string& bytes, const char* points,
             const char* problem = "")
{
    QTest::newRow(behaviour) << QByteArray(name) << QByteArray::fromStdString(withQuotes(bytes)) << QString(points)
                             << QString(problem);
}

void addConsoleRows()
{
    const auto row = [](const char* behaviour, const std::string& bytes, const char* points, const char* problem = "") {
        fileRow(behaviour, "train.log", bytes, points, problem);
    };
    row("suffixes scale in decimal", "step: 10 | loss: 3.2 | tokens: 1.07K | lr: 1.5e-05\n",
        "loss 10:3.2; lr 10:1.5e-05; tokens 10:1070");
    row("printed non-finite values are points", "step: 1 | loss: nan\nstep: 2 | loss: infE\nstep: 3 | loss: -inf\n",
        "loss 1:NaN 2:Infinity 3:-Infinity");
    row("an unfinished line waits", "step: 1 | loss: 3\nstep: 2 | loss: 1.", "loss 1:3");
    row("going over steps again abandons a branch",
        "step: 1 | loss: 3\nstep: 2 | loss: 9\nstep: 3 | loss: 8\nstep: 2 | loss: 2\nstep: 3 | loss: 1\n",
        "loss 1:3 2:2 3:1 (2:9 3:8)");
    row("colours and CRLF", "\x1b[32mstep: 1\x1b[0m | loss: 3\r\nhello\r\nstep: 2 | loss: 2\r\n", "loss 1:3 2:2");
    row("a restart after half a value", "step: 8 | loss: 1.step: 5 | loss: 3\n", "loss 5:3");
    row("a restart after half a name", "step: 4 | loss: 4 | acc: 1\nstep: 9 | loss: 1 | acstep: 5 | loss: 3\n",
        "acc 4:1; loss 4:4 5:3");
    row("a restart after lost bytes", "step: 8 | loss: 1" + std::string(9, '\0') + "step: 5 | loss: 3\n", "loss 5:3",
        "line 1: 'step: 8 | loss: 1'");
    row("names may end in step",
        "step: 1 | substep: 7 | ms per step: 5 | loss: 3\nstep: 2 | substep: 8 | ms per step: 6 | loss: 2\n",
        "loss 1:3 2:2; ms per step 1:5 2:6; substep 1:7 2:8");
    fileRow("a decimal comma is not misread", "train.log", "step: 1 | loss: 3,25 | acc: 0,125 | lr: 1\n", "lr 1:1",
            "line 1: the comma in 'loss: 3,25'");
    row("echoed cursor keys", "^[[A^[[Bstep: 1 | loss: 3\n", "loss 1:3");
    row("a launcher's prefix", "[rank0]: step: 1 | loss: 3\n", "loss 1:3");
    row("a UTF-16 log", asUtf16("step: 1 | loss: 3\r\nstep: 2 | loss: 2\r\n"), "loss 1:3 2:2");
    row("units and commas go, and m is minutes", "step 0012/2140 (0.06%) | loss: 7 | tok/sec: 36,673 | eta: 3.1m\n",
        "eta 12:3.1; loss 12:7; tok/sec 12:36673");
    row("a mention of a step is no point",
        "INFO step 30 loss=3\nINFO Will resume from step 20, epoch 1\nINFO Saved at step 20, shards 4\n"
        "INFO Evaluation at step 30: val_loss=4\n",
        "loss 30:3; val_loss 30:4");
    row("source code is no point", "print(f'step:{step} loss:1')\nstep:5/9 val_loss:4.6 step_avg:nanms\n",
        "step_avg 5:NaN; val_loss 5:4.6");
    row("another total begins a phase", "step 8/9 | loss: 3\nstep 0/5 | loss: 2\n", "loss 8:3 | loss 0:2");
    row("OLMo-core's blocks",
        "2026-01-05 10:00:00.123\th:0\tm:1\tINFO\t[step=5/40,epoch=1]\n    train/CE loss=2.5\n    a=b=1.117B\n"
        "INFO [eval=lm,step=2/6]\n    CE loss=9\n",
        "a=b 5:1117000000; train/CE loss 5:2.5");
}

void addJsonLinesRows()
{
    const auto row = [](const char* behaviour, const std::string& bytes, const char* points, const char* problem = "") {
        fileRow(behaviour, "metrics.jsonl", bytes, points, problem);
    };
    row("sparse keys, and no final line end", "{'step': 1, 'loss': 3}\n{'step': 2, 'acc': 0.5}", "acc 2:0.5; loss 1:3");
    row("bare non-finite values", "{'step': 1, 'a': NaN, 'b': -Infinity}\n", "a 1:NaN; b 1:-Infinity");
    row("what is no number is no point", "{'step': 1, 'a': null, 'b': 'x', 'c': [1], 'd': true, 'e': 2}\n", "e 1:2");
    row("nested names are joined", "{'step': 1, 'train': {'loss': 3}}\n", "train/loss 1:3");
    row("escaped names", "{'step': 1, '\\u00e9\\ud83d\\ude00 <b>': 3}\n", "é😀 <b> 1:3");
    row("steps are exact in 64 bits", "{'step': -1, 'a': 1}\n{'step': 9007199254740993, 'a': 2}\n",
        "a -1:1 9007199254740993:2");
    row("axes are no metrics", "{'global_step': 4, 'timestamp': 1767607200, 'total_steps': 9, 'a': 1}\n", "a 4:1");
    row("a short time is a duration", "{'iteration': 19, 'time': 0.25}\n", "time 19:0.25");
    row("the epoch stands in for the step", "{'epoch': 3, 'loss': 1}\n", "loss 3:1");
    row("and then the position", "{'loss': 3}\n{'loss': 2}\n", "loss 0:3 1:2");
    row("a run key splits runs", "{'run': 'a', 'step': 5, 'x': 1}\n{'run': 'b', 'step': 1, 'x': 2}\n", "x 5:1 | x 1:2");
    row("objects side by side", "{'step': 1, 'a': 1}{'step': 2, 'a': 2}", "a 1:1 2:2");
    row("a mark, blank lines and CRLF", "\xEF\xBB\xBF{'step': 1, 'a': 1}\r\n\r\n{'step': 2, 'a': 2}\r\n", "a 1:1 2:2");
    row("UTF-16 rows", asUtf16("{'step': 1, 'a': 1}\n{'step': 2, 'a': 2}"), "a 1:1 2:2");
    row("an unfinished row is no problem", "{'step': 1, 'a': 1}\n{'step': 2, 'a': 2", "a 1:1");
    row("half a row in mid-file is", "{'step': 1, 'a': 1}\n{'step': 2, 'a\n{'step': 3, 'a': 3}\n", "a 1:1 3:3",
        "line 2");
    row("so is a word that starts like NaN", "{'step': 1, 'a': 1}\n{'step': 2, 'a': NaNx}\n", "a 1:1",
        "line 2, column");
    row("and a fractional step", "{'step': 1, 'a': 1}\n{'step': 1.5, 'a': 2}\n", "a 1:1", "line 2: the step '1.5'");
}

void addDocumentRows()
{
    fileRow("a JSON list of rows", "history.json", "[{'step': 1, 'loss': 3},\n {'step': 2, 'loss': 2}]",
            "loss 1:3 2:2");
    fileRow("disco's lists go by position", "a.json",
            "{'parameters': {}, 'steps': 7, 'ministeps': 1, 'loss': [3, NaN], 'z': [1], 'samples': [['x']]}",
            "loss 0:3 1:NaN; z 0:1");
    fileRow("a journal", ".stepwatch/launch-1.jsonl",
            "{'format': 'stepwatch.journal', 'version': 1}\n{'step': 10, 'time': 1.5, 'metrics': {'a': 3.25}}\n"
            "{'step': 20, 'time': 2.5, 'metrics': {'a': NaN}}\n",
            "a 10:3.25 20:NaN");
    fileRow("an export", "a.json",
            "{'format': 'stepwatch.export', 'version': 1, 'runs': [{'name': 'r', "
            "'metrics': {'a': {'step': [10, 20], 'value': [3.25, 'NaN']}}}]}",
            "a 10:3.25 20:NaN");
    fileRow("a step file", "metrics_step10.json", "{'train/CE loss': 2.5, 'x': NaN}", "train/CE loss 10:2.5; x 10:NaN");
    fileRow("a negative step", "metrics_step-3.json", "{'a': 1}", "a -3:1");
    fileRow("a padded step", "step_000120.json", "{'a': 1}", "a 120:1");
    fileRow("other numbers in the name", "gpt2_step7_v3.json", "{'a': 1}", "a 7:1");
    fileRow("a bare number for a name", "42.json", "{'loss': 1}", "loss 42:1");
    fileRow("a cut step file", "metrics_step10.json", "{'a': 1", "", "cut short");
    fileRow("a cut step file of another name", "eval-step10.json", "{'a': 1", "", "cut short");
}

} // namespace

class ReadersTest : public QObject {
    Q_OBJECT

private slots:
    void readsHoweverTheBytesAreCut_data();
    void readsHoweverTheBytesAreCut();
    void theCuttingCheckNoticesAPointThatVanishes();
    void judgesByContent_data();
    void judgesByContent();
    void followsALongerCopyWithoutAFalseResume();
    void waitsForZerosToBeFilledIn();
    void readsRowsThatFillAHoleLater();
    void readsARewrittenFileAgain();
    void readsALineLongerThanOneRead();
    void keepsADocumentThatIsCaughtMidRewrite();
    void ordersStepFilesAsNumbers();
    void aReplacedStepFileLeavesLaterStepsAlone();
    void aDamagedStepFileIsNamedUntilItIsMended();
    void finalValuesAreNoPoints();
    void readsCheckpointFiles();
    void readsDiscosParametersAndSamples();
};

void ReadersTest::readsHoweverTheBytesAreCut_data()
{
    QTest::addColumn<QByteArray>("name");
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("points");
    QTest::addColumn<QString>("problem");
    addConsoleRows();
    addJsonLinesRows();
    addDocumentRows();
}

void ReadersTest::readsHoweverTheBytesAreCut()
{
    QFETCH(QByteArray, name);
    QFETCH(QByteArray, bytes);
    QFETCH(QString, points);
    QFETCH(QString, problem);

    FollowedFile file(name.toStdString(), bytes.toStdString());
    QCOMPARE(file.read(), points);
    QVERIFY2(problem.isEmpty() ? file.problems().isEmpty() : file.problems().contains(problem),
             qPrintable(file.problems()));
    QCOMPARE(cuttingFault(name.toStdString(), bytes.toStdString()), "");
}

void ReadersTest::theCuttingCheckNoticesAPointThatVanishes()
{
    QCOMPARE(cuttingFault("a.csv", "epoch,loss\n1,4\n1,3\n1,2\n"),
             "cut at byte 15, it yields the wrong point loss 1:4");
}

void ReadersTest::judgesByContent_data()
{
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("bytes");
    QTest::addColumn<QString>("format");
    const auto row = [](const char* behaviour, const char* name, const char* bytes, const char* format) {
        QTest::newRow(behaviour) << name << bytes << format;
    };
    row("metrics.json as a snapshot", "metrics.json", "{'loss': 1}", "final");
    row("metrics.json as rows", "metrics.json", "{'iteration': 1, 'loss': 1}\n", "jsonl");
    row("a log with no extension", "nohup", "step: 1 | loss: 3\n", "console");
    row("a data set", "train.jsonl", "{'id': 1, 'text': 'Once upon a time'}\n", "");
    row("a seed is no step", "results_seed3.json", "{'loss': 1}", "");
    row("prose", "notes.txt", "Step 1: install it\nStep 2: run it\n", "");
}

void ReadersTest::judgesByContent()
{
    QFETCH(QString, name);
    QFETCH(QString, bytes);
    QTEST(FollowedFile(name.toStdString(), withQuotes(bytes.toStdString())).format(), "format");
}

void ReadersTest::followsALongerCopyWithoutAFalseResume()
{
    FollowedFile file("a.log", "step: 1 | loss: 3\nstep: 2 | lo");
    QCOMPARE(file.read(), "loss 1:3");
    file.rewrite("step: 1 | loss: 3\nstep: 2 | loss: 2\n");
    QCOMPARE(file.read(), "loss 1:3 2:2");
}

void ReadersTest::waitsForZerosToBeFilledIn()
{
    const std::string rows = withQuotes("{'step': 1, 'loss': 3}\n{'step': 2, 'loss': 25}\n");
    FollowedFile file("a.jsonl", rows.substr(0, 30) + std::string(rows.size() - 30, '\0'));
    file.read();
    QCOMPARE(file.read(60), "loss 1:3");
    file.rewrite(rows);
    QCOMPARE(file.read(), "loss 1:3 2:25");
    QCOMPARE(file.problems(), "");
}

void ReadersTest::readsRowsThatFillAHoleLater()
{
    // Long rows on both sides, so that the start and the end of the file do not give the change away.
    const auto row = [](int step, std::size_t padding) {
        return withQuotes("{'step': " + std::to_string(step) + ", 'loss': 1}" + std::string(padding, ' ') + "\n");
    };
    FollowedFile file("a.jsonl", row(1, 5000) + std::string(row(2, 0).size(), '\0') + row(3, 5000));
    QCOMPARE(file.read(), "loss 1:1 3:1");
    file.rewrite(row(1, 5000) + row(2, 0) + row(3, 5000) + row(4, 0));
    QCOMPARE(file.read(), "loss 1:1 2:1 3:1 4:1");
}

void ReadersTest::readsARewrittenFileAgain()
{
    FollowedFile file("a.log", "step: 1 | loss: 3\n");
    file.read();
    file.rewrite("step: 1 | loss: 4\n");
    QCOMPARE(file.read(), "loss 1:4");
    file.rewrite("step: 1 | loss: 5\nstep: 2 | loss: 6\n");
    QCOMPARE(file.read(), "loss 1:5 2:6");
    file.rewrite("step: 0 | loss: 7\n");
    QCOMPARE(file.read(), "loss 1:5 2:6");
    QCOMPARE(file.read(settleSeconds), "loss 0:7");
}

void ReadersTest::readsALineLongerThanOneRead()
{
    FollowedFile file("metrics.jsonl", withQuotes("{'step': 1, 'loss': 3, 'note': '" + std::string(700'000, 'x') +
                                                  "'}\n{'step': 2, 'loss': 2}\n"));
    QCOMPARE(file.read(), "loss 1:3 2:2");
}

void ReadersTest::keepsADocumentThatIsCaughtMidRewrite()
{
    FollowedFile file("a.json", withQuotes("{'ministeps': 0, 'loss': [3]}"));
    file.read();
    file.rewrite(withQuotes("{'ministeps': 0, 'loss': [3, 2"));
    QCOMPARE(file.read(), "loss 0:3");
    QCOMPARE(file.problems(), "");
    QCOMPARE(file.read(settleSeconds), "loss 0:3");
    QVERIFY(file.problems().contains("cut short"));
    file.append("]}");
    QCOMPARE(file.read(), "loss 0:3 1:2");
    QCOMPARE(file.problems(), "");
}

void ReadersTest::ordersStepFilesAsNumbers()
{
    FollowedFile file("metrics_step10.json", withQuotes("{'a': 2}"));
    file.folder.write("metrics_step5.json", withQuotes("{'a': 1}"));
    file.folder.write("metrics_step100.json", withQuotes("{'a': 3}"));
    file.folder.write("metrics.json", withQuotes("{'a': 9}"));
    QCOMPARE(file.read(), "a 5:1 10:2 100:3");
    file.folder.write("metrics_step7.json", withQuotes("{'a': 4}"));
    QCOMPARE(file.read(), "a 5:1 7:4 10:2 100:3");
    QVERIFY(file.contents().parsedRun().metrics.resumes().empty());
}

void ReadersTest::aReplacedStepFileLeavesLaterStepsAlone()
{
    FollowedFile file("metrics_step1.json", withQuotes("{'loss': 3}"));
    file.folder.write("metrics_step2.json", withQuotes("{'loss': 2}"));
    file.read();
    file.rewrite(withQuotes("{'load': 0.5}"));
    QCOMPARE(file.read(), "load 1:0.5; loss 2:2 (1:3)");
    QCOMPARE(file.contents().parsedRun().metrics.resumes().size(), 1U);
}

void ReadersTest::aDamagedStepFileIsNamedUntilItIsMended()
{
    FollowedFile file("metrics_step1.json", withQuotes("{'a': "));
    file.folder.write("metrics_step2.json", withQuotes("{'a': 2}"));
    QCOMPARE(file.read(), "a 2:2");
    QCOMPARE(file.contents().problems.at(0).path, file.folder.path("metrics_step1.json"));
    file.append("1}");
    QCOMPARE(file.read(), "a 1:1 2:2");
    QCOMPARE(file.problems(), "");
}

void ReadersTest::finalValuesAreNoPoints()
{
    FollowedFile file("metrics.json", withQuotes("{'loss': 9, 'norm': Infinity, 'note': 'x', 'loss': 2.5}"));
    QCOMPARE(file.read(), "");
    const RunDetails& details = file.contents().parsedRun().details();
    QVERIFY((details.finalValues == decltype(details.finalValues){{"loss", 2.5}, {"norm", infinity}}));
    QCOMPARE(details.outcome, Outcome::Finished);
}

void ReadersTest::readsCheckpointFiles()
{
    FollowedFile config("step20/config.json", withQuotes("{'optim': {'lr': 0.001}}"));
    config.read();
    const Checkpoint& checkpoint = config.contents().parsedRun().details().checkpoints.at(0);
    QCOMPARE(checkpoint.step, 20);
    QCOMPARE(displayText(*checkpoint.config), withQuotes("{'optim': {'lr': 0.001}}"));

    FollowedFile paths("step20/data_paths.txt", "a.npy\nb.npy");
    paths.read();
    QCOMPARE(paths.contents().parsedRun().details().checkpoints.at(0).dataPaths->c_str(), "a.npy\nb.npy");
    QCOMPARE(FollowedFile("step20-tmp/config.json", "{}").format(), "");
}

void ReadersTest::readsDiscosParametersAndSamples()
{
    FollowedFile file("a.json", withQuotes("{'parameters': {'lr': 0.1}, 'steps': 1, 'ministeps': 0, 'tag': 'x', "
                                           "'samples': [['a'], ['b', 'c']], 'model_scores': [[-1], [-2]]}"));
    QCOMPARE(file.read(), "");
    const RunDetails& details = file.contents().parsedRun().details();
    QCOMPARE(displayText(*details.config), withQuotes("{'lr': 0.1, 'tag': 'x'}"));
    QCOMPARE(file.contents().parsedRun().media.snapshot().at(0)->items.size(), 2U);
}

STEPWATCH_TEST(ReadersTest)
#include "readers_test.moc"
