#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/dates.h"
#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Lets a fixture be written with backticks for quotes.
std::string ticked(std::string text)
{
    std::ranges::replace(text, '`', '"');
    return text;
}

void textRow(const char* behaviour, const char* name, const char* bytes, const char* points, const char* problem = "",
             bool namesAreFinal = true)
{
    QTest::newRow(behaviour) << name << QByteArray::fromStdString(ticked(bytes)) << points << problem << namesAreFinal;
}

void addTableRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points, const char* problem = "") {
        textRow(behaviour, "metrics.csv", bytes, points, problem);
    };
    row("Lightning's sparse rows", "epoch,loss,lr,step\n,,0.5,4\n0,3,,4\n", "epoch 4:0; loss 4:3; lr 4:0.5");
    textRow("Keras under another name", "training.log", "epoch,loss,val_loss\r\n0,3,NA\r\n1,nan,2\r\n",
            "loss 0:3 1:NaN; val_loss 1:2");
    row("Ultralytics' padding and time", "  epoch,  time, lr/pg0\n      1,   9.5,    0.5\n", "lr/pg0 1:0.5");
    textRow("DVCLive's name is its path", "plots/metrics/eval/loss.tsv", "timestamp\tstep\tloss\n1767607200000\t1\t3\n",
            "eval/loss 1:3");
    row("a long table", "step,tag,value\n1,a,3\n1,b,4\n", "a 1:3; b 1:4");
    textRow("splits that share names", "metrics.csv", "epoch,split,loss\n1,train,3\n1,val,4\n",
            "train/loss 1:3; val/loss 1:4", "", false);
    row("a mark, a title, empty rows and a second header", "\xEF\xBB\xBFMy run\n\nStep,a\n1,3\n,\nStep,a\n2,2\n",
        "a 1:3 2:2");
    row("semicolons and decimal commas", "step;a\n1;3,25\n", "a 1:3.25");
    row("quoted cells and Windows-1252", "step,`a, \xE9`\n`1`,`3`\n", "a, é 1:3");
    row("an unclear comma", "step;a\n1;1,234\n", "a 1:1.234", "line 2: the comma in '1,234'");
    row("an unclear date", "step,timestamp,a\n1,01/02/2026,3\n", "a 1:3",
        "line 2: the timestamp '01/02/2026' may start with the day or the month");
    row("a spreadsheet's date beside a word", "step,timestamp,a,note\n1,46027.5,3,ok\n", "a 1:3",
        "line 2: the timestamp 46027.5 looks like a spreadsheet's date");
    row("a date with no year", "step,timestamp,a\n1,5 Jan,3\n", "a 1:3", "line 2: the timestamp '5 Jan' is not a date");
    row("Ultralytics in capitals", "EPOCH,TIME,LR/PG0\n1,9.5,0.5\n", "LR/PG0 1:0.5");
    QTest::newRow("a Markdown fence") << "metrics.csv" << QByteArray("```csv\nstep,a\n1,3\n```\n") << "a 1:3"
                                      << "" << true;
    row("a spoilt number", "step,a\n1,3\n2,#DIV/0!\n", "a 1:3", "line 3: '#DIV/0!' under 'a'");
    row("a spoilt first cell is no comment", "a,b,step\n3,1,1\n#N/A,2,2\n#9,9,3\n", "a 1:3; b 1:1 2:2",
        "line 3: '#N/A' under 'a'");
    row("a spoilt first number", "step,a\n1,about 3\n2,2\n", "a 2:2", "'about 3' under 'a'");
    row("a footer is no epoch", "epoch,a\n5,3\nbest,9\n", "a 5:3", "line 3: the epoch 'best'");
    row("an epoch out of a total", "epoch,a\n5/9,3\n", "a 5:3");
    row("too many cells", "step,a\n1,3\n2,23,4\n", "a 1:3", "line 3: 3 cells");
}

void addEditedJsonRows()
{
    textRow("a config row", "log.jsonl", "{`config`: {`lr`: 1}}\n{`step`: 1, `loss`: 3}\n", "loss 1:3");
    textRow("a flat config row", "log.jsonl", "{`lr`: 1}\n{`step`: 1, `loss`: 3}\n", "loss 1:3", "", false);
    textRow("a first loss without a step", "log.jsonl", "{`loss`: 4}\n{`step`: 1, `loss`: 3}\n", "loss 0:4 1:3");
    textRow("a comment and a comma in rows", "log.jsonl", "// a\n{`step`: 1, `loss`: 3,}\n", "loss 1:3");
    textRow("the same in a list", "history.json", "// a\n[{`step`: 1, `a//b,]`: 3,},]", "a//b,] 1:3");
    textRow("spelled numbers", "log.jsonl", "{`step`: `1`, `loss`: `3,25`, `gpus`: `0,1`}\n", "loss 1:3.25");
    textRow("a trainer's closing entry", "trainer_state.json",
            "{`log_history`: [{`step`: `1`, `loss`: NaN}, {`step`: 1, `train_loss`: 2, `train_runtime`: 5},]}",
            "loss 1:NaN");
    textRow("an empty summary", "metrics.json", "", "", "the file is empty");
    textRow("a summary that is no JSON", "metrics.json", "oops", "", "column 1");
}

void addPrintedRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points) {
        textRow(behaviour, "a.log", bytes, points);
    };
    row("tensors", "step=1 loss=tensor(3.5, device='cuda:0') lr=np.float32(2.0)\n", "loss 1:3.5; lr 1:2");
    row("the step among pairs", "loss=3 step=2 lr=1\n", "loss 2:3; lr 2:1");
    row("progress bars", " 5%|# | 1/9 [00:01<00:08]\r 9%|# | 2/9 [00:02<00:07]step 2 loss=3\n", "loss 2:3");
    row("nanoGPT", "iter 1: loss 3, time 9ms\nstep 2: val loss 4\n", "loss 1:3; time 1:9; val loss 2:4");
    row("Composer's file", "[metric][batch=0]: loss/a: 3 \n[stdout]: step 1 loss=9\n", "loss/a 0:3");
    row("Composer's epochs", "[epoch=2][batch=4/10]:\n\t Train loss: 3\n[Eval batch=3/3] Eval on x:\n\t Eval acc: 1\n",
        "acc 14:1; loss 14:3");
    row("a pipeline's phases", "step 8/9 | loss: 3\nStep 0 | bpb: 1\nstep 0/5 | loss: 2\nStep 4 | bpb: 5\n",
        "loss 8:3 | bpb 0:1 4:5; loss 0:2");
    row("a resume is no phase", "step 8/9 | loss: 3\nStep 4 | bpb: 1\nstep 4/9 | loss: 2\nstep 8/9 | loss: 1\n",
        "bpb 4:1; loss 4:2 8:1 (8:3)");
}

} // namespace

class TextReadersTest : public QObject {
    Q_OBJECT

private slots:

    void readsFilesAsPeopleSaveThem_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("problem");
        QTest::addColumn<bool>("namesAreFinal");
        addTableRows();
        addEditedJsonRows();
        addPrintedRows();
    }

    void readsFilesAsPeopleSaveThem()
    {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, problem);
        QFETCH(bool, namesAreFinal);
        FollowedFile file(name.toStdString(), bytes.toStdString());
        QTEST(file.read(), "points");
        QVERIFY2(problem.isEmpty() ? file.problems().isEmpty() : file.problems().contains(problem),
                 qPrintable(file.problems()));
        QCOMPARE(cuttingFault(name.toStdString(), bytes.toStdString(), namesAreFinal), "");
    }

    void readsDatesAsSpreadsheetsSaveThem_data()
    {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("second");
        const auto row = [](const char* first, const char* second) { QTest::newRow(first) << first << second; };
        row("05/01/2026 00:30:00", "15/01/2026 15:00:00");
        row("1/5/2026 12:30 AM", "1/15/2026 3:00:00 PM");
        row("5.1.2026 0:30", "15.1.2026, 15:00");
        row("5 Jan 2026 00:30", "15-JAN-2026 15:00");
        row("Jan 5, 2026 00:30", "January 15, 2026, 3:00 pm");
    }

    void readsDatesAsSpreadsheetsSaveThem()
    {
        QFETCH(QString, first);
        QFETCH(QString, second);
        for (const auto& [name, pattern] :
             {std::pair{"a.csv", "step;timestamp;loss\n1;%1;3\n2;%2;2\n"},
              {"a.jsonl", "{`step`: 1, `time`: `%1`, `loss`: 3}\n{`step`: 2, `time`: `%2`, `loss`: 2}\n"}}) {
            FollowedFile file(name, ticked(QString(pattern).arg(first, second).toStdString()));
            QCOMPARE(file.read(), "loss 1:3 2:2");
            QCOMPARE(file.problems(), "");
            const Series points = file.contents().parsedRun().metrics.snapshot().at(0)->points;
            QCOMPARE(localTimeText(points.at(0).time, "%F %R"), "2026-01-05 00:30");
            QCOMPARE(localTimeText(points.at(1).time, "%F %R"), "2026-01-15 15:00");
        }
    }

    void leavesDataSetsAlone_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("bytes");
        QTest::newRow("words that hold a metric's name") << "a.csv"
                                                         << "supplier,arrival_day,bank_account\n1,2,3\n";
        QTest::newRow("a name that holds log") << "catalog.csv"
                                               << "id,price\n1,2\n";
        QTest::newRow("mostly words") << "a.csv"
                                      << "job,town,sex,capital-loss\na,b,c,0\n";
        QTest::newRow("losses that are not a model's") << "a.csv"
                                                       << "speeding,ins_losses\n1,2\n";
        QTest::newRow("a curve that is not a training's") << "aging-curve.csv"
                                                          << "age,share\n1,2\n";
        QTest::newRow("source code") << "train"
                                     << "fit(lr=3, step=10)\n";
    }

    void leavesDataSetsAlone()
    {
        QFETCH(QString, name);
        QFETCH(QString, bytes);
        QCOMPARE(FollowedFile(name.toStdString(), bytes.toStdString()).format(), "");
    }

    void findsTheConfig_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("bytes");
        QTest::newRow("YAML") << "hparams.yaml"
                              << "layers: 2\n";
        QTest::newRow("edited JSON") << "config.json"
                                     << "{`layers`: 2, /* deep */}";
        QTest::newRow("a row") << "log.jsonl"
                               << "{`args`: {`layers`: 2}}\n{`step`: 1, `loss`: 3}\n";
        QTest::newRow("Composer") << "a.log"
                                  << "[hyperparameter]: layers: 2 \n[metric][batch=0]: loss: 3 \n";
    }

    void findsTheConfig()
    {
        QFETCH(QString, name);
        QFETCH(QString, bytes);
        FollowedFile file(name.toStdString(), ticked(bytes.toStdString()));
        file.read();
        const auto config = file.contents().parsedRun().details().config;
        QVERIFY(config);
        QCOMPARE(displayText(*config), ticked("{`layers`: 2}"));
    }

    void followsLightningsHeaderRewrite()
    {
        FollowedFile file("metrics.csv", "loss,step\n3,1\n");
        file.read();
        file.rewrite("acc,loss,st");
        QCOMPARE(file.read(), "loss 1:3");
        file.append("ep\n,3,1\n0.5,,2\n");
        QCOMPARE(file.read(), "acc 2:0.5; loss 1:3");
    }

    void keepsATrainerStateThatIsCaughtMidRewrite()
    {
        FollowedFile file("trainer_state.json", ticked("{`log_history`: [{`step`: 1, `loss`: 3}]}"));
        file.read();
        file.rewrite(ticked("{`log_history`: [{`step`: 1, `loss`: 4}, {`st"));
        QCOMPARE(file.read(), "loss 1:3");
        QCOMPARE(file.problems(), "");
        QCOMPARE(file.read(2 * settleSeconds), "loss 1:3");
        QVERIFY(file.problems().contains("cut short"));
        file.append(ticked("ep`: 2, `loss`: 2}]}"));
        QCOMPARE(file.read(), "loss 1:4 2:2");
        QCOMPARE(file.problems(), "");
    }
};

STEPWATCH_TEST(TextReadersTest)
#include "text_readers_test.moc"
