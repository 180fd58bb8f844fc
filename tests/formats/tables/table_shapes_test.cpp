#include "stepwatch/base/json/json_writer.h"
#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Lets a fixture be written with apostrophes for quotes.
std::string withDoubleQuotes(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

/// The points, after the runs' names if they have any.
QString pointsByRun(FollowedFile& file)
{
    const QString points = file.read();
    if (file.format().isEmpty())
        return points;
    std::vector<std::string> names;
    for (const ParsedRun& parsedRun : file.contents().parsedRuns)
        names.push_back(parsedRun.part);
    const std::string all = joined(names, " | ");
    return all.empty() ? points : QString::fromStdString(all) + ": " + points;
}

void shapeRow(const char* behaviour, const char* name, const char* bytes, const char* points, const char* problem = "")
{
    QTest::newRow(behaviour) << std::string(name) << withDoubleQuotes(bytes) << QString(points) << QString(problem);
}

void addKeyRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points, const char* problem = "") {
        shapeRow(behaviour, "results.csv", bytes, points, problem);
    };
    row("blocks by seed", "seed,step,loss\n1,1,4\n1,2,3\n2,1,6\n2,2,5\n",
        "seed=1 | seed=2: loss 1:4 2:3 | loss 1:6 2:5");
    row("models in turn", "step,model,loss\n1,a,4\n1,b,6\n2,a,3\n2,b,5\n", "a | b: loss 1:4 2:3 | loss 1:6 2:5");
    row("a task leads the name", "step,task,acc\n1,a,0\n1,b,0\n2,a,3\n2,b,5\n", "a/acc 1:0 2:3; b/acc 1:0 2:5");
    row("a numbered subject", "step,layer,norm\n1,0,4\n1,1,6\n", "layer=0/norm 1:4; layer=1/norm 1:6");
    row("three keys", "model,seed,task,step,acc\na,1,x,1,1\na,1,y,1,2\na,2,x,1,3\nb,1,x,1,4\n",
        "a/seed=1 | a/seed=2 | b/seed=1: x/acc 1:1; y/acc 1:2 | x/acc 1:3 | x/acc 1:4");
    row("a run's name needs no seed", "run_name,seed,epoch,loss\na,1,1,4\na,1,2,3\nb,2,1,6\n",
        "a | b: loss 1:4 2:3; seed 1:1 2:1 | loss 1:6; seed 1:2");
    row("an unknown word that recurs", "step,probe,acc\n1,a,4\n1,b,6\n2,a,3\n2,b,5\n", "a/acc 1:4 2:3; b/acc 1:6 2:5");
    row("blocks by a setting", "sigma,step,loss\n0.5,1,4\n0.5,2,3\n2,1,6\n2,2,5\n",
        "sigma=0.5 | sigma=2: loss 1:4 2:3 | loss 1:6 2:5");
    row("blocks by the time of their launch", "timestamp,epoch,loss\n1800000000,1,4\n1800000000,2,3\n1800000900,1,6\n",
        "timestamp=1800000000 | timestamp=1800000900: loss 1:4 2:3 | loss 1:6");
    row("blocks by split", "split,step,loss\ntrain,1,4\ntrain,2,3\nval,1,6\nval,2,5\n",
        "train/loss 1:4 2:3; val/loss 1:6 2:5");
    row("blocks with no step", "model,loss\na,4\na,3\nb,6\nb,5\n", "a | b: loss 0:4 1:3 | loss 0:6 1:5");
    row("a row for each experiment", "model,lr,loss\na,1,4\na,2,3\nb,1,6\n", "loss 0:4 1:3 2:6; lr 0:1 1:2 2:1");
    row("which may say how long it was trained", "model,epochs,loss\na,5,4\nb,9,3\n", "epochs 0:5 1:9; loss 0:4 1:3");
    row("rows at one step that agree only in their last column",
        "step,amount,flag\n1,2.5,0\n1,3.5,0\n1,4.5,0\n1,5.5,0\n",
        "amount 0:2.5 1:3.5 2:4.5 3:5.5; flag 0:0 1:0 2:0 3:0; step 0:1 1:1 2:1 3:1", "by position");
    row("rows numbered under a hash", "#,loss\n#1,4\n#2,3\n", "loss 0:4 1:3");
    row("a first row with no training loss", "Epoch,Training Loss,Validation Loss\n1,No log,5\n2,3,4\n",
        "Training Loss 2:3; Validation Loss 1:5 2:4");
    row("totals with no step and no label", "step,loss\n1,4\n2,3\n,7\n", "loss 1:4 2:3", "has no step");
    shapeRow("keyed by epoch, in a numbered file", "history_18.json",
             "{'epoch_1': {'loss': 4}, 'epoch_2': {'loss': 3}}", "loss 1:4 2:3");
    shapeRow("a list with no result is no run beside curves", "results.json",
             "{'curve': [{'step': 1, 'loss': 4}, {'step': 2, 'loss': 3}], 'events': [{'step': 1, 'level': 2}, {'step': "
             "2, 'level': 5}]}",
             "curve: loss 1:4 2:3");
    row("tokens seen", "tokens_seen,loss\n512,4\n", "loss 512:4; tokens_seen 512:512");
    row("a new key in a row with no value", "epoch,task,acc\n1,a,3\n1,b,4\n2,c,\n", "a/acc 1:3; b/acc 1:4");
    row("episodes and rewards", "episode,reward\n5,4\n", "episode 5:5; reward 5:4");
    row("sorted, with a setting", "lr,step,loss\n1,3,1\n2,2,2\n1,1,3\n2,3,4\n1,2,5\n",
        "lr=1 | lr=2: loss 1:3 2:5 3:1 | loss 2:2 3:4");
    row("a resume on another host", "step,host,loss\n1,a,4\n2,a,3\n1,b,6\n2,b,5\n", "loss 1:6 2:5 (1:4 2:3)");
    row("a resume with free text", "step,saved,loss\n1,a,4\n2,b,3\n1,c,6\n2,d,5\n", "loss 1:6 2:5 (1:4 2:3)");
    row("melt", ",step,variable,value\n0,10,loss,4\n1,20,loss,3\n2,10,score,6\n3,20,score,5\n",
        "loss 10:4 20:3; score 10:6 20:5");
    row("melt with an epoch and a spread", "epoch,step,metric,value,std\n1,5,a,4,1\n2,9,a,3,1\n1,5,b,6,2\n2,9,b,5,2\n",
        "a 5:4 9:3; a/std 5:1 9:1; b 5:6 9:5; b/std 5:2 9:2; epoch 5:1 9:2");
    row("a bad cell in a long table", "step,metric,value\n1,a,4\n2,a,oops\n3,a,2\n", "a 1:4 3:2",
        "line 3: 'oops' under 'value'");
}

void addOrderRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points, const char* problem = "") {
        shapeRow(behaviour, "history.csv", bytes, points, problem);
    };
    row("newest first", "step,loss\n4,1\n3,9\n2,3\n1,4\n", "loss 1:4 2:3 3:9 4:1");
    row("sorted by the loss", "step,loss\n1,9\n4,8\n2,7\n3,6\n", "loss 1:9 2:7 3:6 4:8");
    row("sorted, with a key", "epoch,model,acc\n2,b,1\n1,a,2\n3,b,3\n2,a,4\n1,b,5\n",
        "b | a: acc 1:5 2:1 3:3 | acc 1:2 2:4");
    row("a resume is not a sorted table", "step,loss\n1,9\n2,8\n3,7\n2,6\n3,5\n", "loss 1:9 2:6 3:5 (2:8 3:7)");
    row("a Total row", "step,loss\n1,4\n2,3\nTotal,7\n", "loss 1:4 2:3");
    row("a Total row in pandas' index", ",step,loss\n0,1,4\n1,2,3\nTotal,3,7\n", "loss 1:4 2:3");
    row("a Total row under a key", "model,step,loss\na,1,4\na,2,3\nTotal,,7\n", "loss 1:4 2:3");
    row("episodes count the rows", "episode,reward\n5,4\n10,3\n", "episode 5:5 10:10; reward 5:4 10:3");
    row("but not if they repeat", "epochs,acc\n5,4\n5,3\n", "acc 0:4 1:3; epochs 0:5 1:5");
    row("a step within the episode", "episode,step,reward\n0,1,4\n0,2,3\n1,1,6\n1,2,5\n",
        "episode 1:0 2:0 3:1 4:1; reward 1:4 2:3 3:6 4:5");
    row("a finer counter", "step,iter,loss\n0,1,4\n0,2,3\n0,3,6\n0,4,5\n",
        "loss 1:4 2:3 3:6 4:5; step 1:0 2:0 3:0 4:0");
    row("nothing tells the rows apart", "step,loss\n7,4\n7,3\n7,6\n7,5\n", "loss 0:4 1:3 2:6 3:5; step 0:7 1:7 2:7 3:7",
        "line 2: most rows of 'loss' share their 'step'");
    row("numbered rows", "epoch,loss\n#1,4\n#2,3\n", "loss 1:4 2:3");
    row("a key that starts with #", "model,step,loss\n#a,1,4\n#b,1,3\n", "#a | #b: loss 1:4 | loss 1:3");
    row("a row that was commented out", "step,loss\n#1,4\n2,3\n# so far, so good\n", "loss 2:3",
        "line 2: this row starts with '#'");
    row("a header that starts with #", "#epoch,model,loss\n1,a,4\n", "loss 1:4");
}

void addArrayRows()
{
    shapeRow("savetxt with a header", "a.txt", "# step loss b\n1.0e+01 4.0e+00 1e0\n2.0e+01 3.0e+00 nan\n",
             "b 10:1 20:NaN; loss 10:4 20:3");
    shapeRow("commas in the header only", "a.dat", "# epoch, loss\n 1   4\n 2   3\n", "loss 1:4 2:3");
    shapeRow("one column under a remark", "train_loss.txt", "# 20 epochs, no dropout\n4.5\n3.5\n",
             "train_loss 0:4.5 1:3.5");
    shapeRow("steps and values", "loss.csv", "10,4\n20,3\n", "loss 10:4 20:3");
    shapeRow("a first column that is no step", "loss.txt", "4 5\n3 6\n",
             "loss/column 1 0:4 1:3; loss/column 2 0:5 1:6");
    shapeRow("an array saved by pandas", "loss.csv", ",0\n0,4\n1,3\n", "loss 0:4 1:3");
    shapeRow("DeepXDE", "loss.dat", "# step, loss_train, loss_test, metrics_test\n0 1 2 3 4\n9 5 6 7 8\n",
             "loss_test/1 0:3 9:7; loss_test/2 0:4 9:8; loss_train/1 0:1 9:5; loss_train/2 0:2 9:6");
    shapeRow("a header of the wrong width", "loss.txt", "# step loss\n1 2 3\n2 4 5\n",
             "loss/column 2 1:2 2:4; loss/column 3 1:3 2:5", "does not name the 3 columns");
}

void addJsonShapeRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points = "loss 10:4 20:3") {
        shapeRow(behaviour, "a.json", bytes, points);
    };
    row("to_json", "{'step':{'0':10,'1':20},'loss':{'0':4,'1':3}}");
    row("to_json with the step as index", "{'loss':{'10':4,'20':3}}");
    row("orient index", "{'0':{'step':10,'loss':4},'1':{'step':20,'loss':3}}");
    row("orient split", "{'columns':['loss'],'index':[10,20],'data':[[4],[3]]}");
    row("orient table", "{'schema':{},'data':[{'index':0,'step':10,'loss':4},{'index':1,'step':20,'loss':3}]}");
    row("keyed by step, in the order of text", "{'100':{'acc':3},'20':{'acc':4}}", "acc 20:4 100:3");
    row("keyed by epoch", "{'epoch_1':{'val':{'acc':4}},'epoch_2':{'val':{'acc':3}}}", "val/acc 1:4 2:3");
    row("lists beside their steps", "{'step':[10,20],'loss':[4,3],'val_steps':[20],'val_loss':[5]}",
        "loss 10:4 20:3; val_loss 20:5; val_steps 20:20");
    row("rows in a wrapper", "{'lr':1,'history':[{'step':10,'loss':4},{'step':20,'loss':3}]}");
    row("lists by split", "{'train':{'loss':[4,3]},'val':{'loss':[6,5]}}", "train/loss 0:4 1:3; val/loss 0:6 1:5");
    row("lists by model", "{'a':{'loss':[4,3]},'b':{'loss':[6,5]}}", "a | b: loss 0:4 1:3 | loss 0:6 1:5");
    row("pairs", "{'loss':[[10,4],[20,3]]}");
    shapeRow("one list", "loss.json", "[4, 3]", "loss 0:4 1:3");
    shapeRow("TensorBoard's download", "loss.json", "[[1.8e9, 10, 4], [1.9e9, 20, 3]]", "loss 10:4 20:3");
    shapeRow("a step out of a total", "a.jsonl", "{'loss': 4, 'global_step/max_steps': '10/438'}\n", "loss 10:4");
    shapeRow("a closing row with the history", "a.jsonl",
             "{'step': 10, 'loss': 4}\n{'global_step': 10, 'log_history': [{'step': 10, 'loss': 4}]}\n", "loss 10:4");
}

} // namespace

class TableShapesTest : public QObject {
    Q_OBJECT

private slots:

    void readsEachShape_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("problem");
        addKeyRows();
        addOrderRows();
        addArrayRows();
        addJsonShapeRows();
    }

    void readsEachShape()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        QFETCH(QString, problem);
        FollowedFile file(name, bytes);
        QTEST(pointsByRun(file), "points");
        QVERIFY2(problem.isEmpty() ? file.problems().isEmpty() : file.problems().contains(problem),
                 qPrintable(file.problems()));
        QCOMPARE(cuttingFault(name, bytes, false), "");
    }

    void leavesOtherTablesAlone_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        const auto row = [](const char* name, const char* bytes) {
            QTest::newRow(name) << std::string(name) << withDoubleQuotes(bytes);
        };
        row("weights.txt", "0.5 0.25\n0.75 1.5\n");
        row("pred_scores.csv", "0.5\n0.75\n");
        row("points.dat", "# x y\n1 2\n3 4\n");
        row("pid.log", "4711\n");
        row("shows.csv", "episode,viewers\n1,5\n2,6\n");
        row("id2label.json", "{'0': 'cat', '1': 'dog'}");
        row("frame.json", "{'age':{'0':30,'1':40},'height':{'0':1.5,'1':1.75}}");
        row("by_class.json", "{'0': {'precision': 0.5}, '1': {'precision': 0.75}}");
        row("answers.json", "{'items': [{'text': 'a', 'loss': 1}, {'text': 'b', 'loss': 2}]}");
    }

    void leavesOtherTablesAlone()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        QCOMPARE(FollowedFile(name, bytes).format(), "");
    }

    void countsEveryNumber_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("ledger");
        const auto row = [](const char* behaviour, const char* name, const char* bytes, const char* ledger) {
            QTest::newRow(behaviour) << std::string(name) << withDoubleQuotes(bytes) << QString(ledger);
        };
        row("a Total row", "a.csv", "step,a,b\n1,2,3\nTotal,2,3\n", "4 numbers: 2 on curves, 2 unused");
        row("a bad step", "a.csv", "step,a\n1,2\n1.5,3\n", "2 numbers: 1 on curves, 1 unused");
        row("bad cells", "a.csv", "step,loss\n1,?!\n2,3\n3,4x\n4,NA\n", "3 numbers: 1 on curves, 2 unused");
        row("too many cells", "a.csv", "step,a\n1,2\n2,3,4\n", "4 numbers: 1 on curves, 3 unused");
        row("newest first, with a step twice", "a.csv", "step,a\n4,1\n3,2\n2,3\n2,4\n1,5\n",
            "5 numbers: 4 on curves, 1 superseded");
        row("a list in a row", "a.jsonl", "{'step': 1, 'loss': 2, 'b': [1, 2]}\n", "3 numbers: 1 on curves, 2 unused");
        row("a result beside lists", "a.json", "{'step': [1, 2], 'loss': [4, 3], 'test_acc': 1, 'layers': 2}",
            "3 numbers: 2 on curves, 1 final");
        row("final values", "metrics.json", "{'acc': 1, 'class_acc': [1, 2]}", "3 numbers: 1 final, 2 unused");
        row("a step file", "metrics_step1.json", "{'a': 1, 'b': [1, 2]}", "3 numbers: 1 on curves, 2 unused");
        row("an export", "a.json",
            "{'format': 'stepwatch.export', 'version': 1, 'runs': [{'final': {'a': 1, 'a': 2}, 'metrics': "
            "{'a': {'step': [1], 'value': [2], 'abandoned': [{'step': [1], 'value': [3]}]}}}]}",
            "4 numbers: 1 on curves, 1 abandoned, 1 final, 1 unused");
    }

    void countsEveryNumber()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        FollowedFile file(name, bytes);
        QVERIFY(file.read() != "not recognised");
        QTEST(file.ledger(), "ledger");
    }

    void obeysTheUsersChoice_data()
    {
        QTest::addColumn<std::string>("stepFrom");
        QTest::addColumn<std::string>("splitBy");
        QTest::addColumn<QString>("points");
        const auto row = [](const char* stepFrom, const char* splitBy, const char* points) {
            QTest::addRow("%s,%s", stepFrom, splitBy)
                << std::string(stepFrom) << std::string(splitBy) << QString(points);
        };
        row("tokens", "", "loss 50:4 90:3; step 50:1 90:2");
        row("position", "", "loss 0:4 1:3; step 0:1 1:2; tokens 0:50 1:90");
        row("", "gpu", "a | b: loss 1:4; tokens 1:50 | loss 2:3; tokens 2:90");
        row("absent", "absent", "loss 1:4 2:3; tokens 1:50 2:90");
    }

    void obeysTheUsersChoice()
    {
        QFETCH(std::string, stepFrom);
        QFETCH(std::string, splitBy);
        const std::string first = "{'step': 1, 'tokens': 50, 'gpu': 'a', 'loss': 4}";
        const std::string second = "{'step': 2, 'tokens': 90, 'gpu': 'b', 'loss': 3}";
        for (const auto& [name, bytes] : std::map<std::string, std::string>{
                 {"a.csv", "step,tokens,gpu,loss\n1,50,a,4\n2,90,b,3\n"},
                 {"a.jsonl", fmt::format("{}\n{}\n", first, second)},
                 {"a.json", fmt::format("[{}, {}]", first, second)},
                 {"b.json", "{'step': [1, 2], 'tokens': [50, 90], 'gpu': ['a', 'b'], 'loss': [4, 3]}"}}) {
            FollowedFile file(name, withDoubleQuotes(bytes), {}, {stepFrom, splitBy});
            QTEST(pointsByRun(file), "points");
            const ReadingAlternatives& alternatives = file.contents().alternatives;
            QCOMPARE(joined(alternatives.steps, " "), "position step tokens");
            QCOMPARE(std::ranges::count(alternatives.splits, "gpu"), 1);
        }
    }

    void aRunsKeysAreInItsConfig()
    {
        FollowedFile file("a.csv", "model,seed,step,loss\na,1,1,4\nb,2,1,3\nb,3,1,2\n");
        file.read();
        QCOMPARE(displayText(*file.contents().parsedRuns.at(2).details().config),
                 withDoubleQuotes("{'model': 'b', 'seed': 3}"));
    }

    void aLargeFrameIsKnownByItsStart()
    {
        std::vector<std::string> index;
        for (int row = 0; row < 13'000; ++row)
            index.push_back(std::to_string(row));
        const std::string numbers = joined(index, ",");
        for (const std::string& bytes :
             {fmt::format("{{'step':[{0}],'loss':[{0}]}}", numbers),
              fmt::format("{{'columns':['loss'],'index':[{}],'data':[[{}]]}}", numbers, joined(index, "],["))}) {
            FollowedFile file("a.json", withDoubleQuotes(bytes));
            QCOMPARE(file.format(), "json-table");
            file.catchUp();
            QCOMPARE(file.ledger(), "13000 numbers: 13000 on curves");
        }
    }

    void aKeyDoesNotExplode()
    {
        std::string bytes = "step,seed,loss\n";
        for (int seed = 0; seed <= 1000; ++seed)
            bytes += fmt::format("1,{},{}\n", seed, seed);
        FollowedFile file("a.csv", bytes);
        file.read();
        QCOMPARE(file.contents().parsedRuns.size(), 1U);
        QVERIFY2(file.problems().contains("more than 1,000 values"), qPrintable(file.problems()));
        QCOMPARE(file.ledger(), "3003 numbers: 3003 on curves");
    }

    void theLimitOnReadingsIsReported()
    {
        std::string bytes = "step,metric,value\n";
        for (int row = 0; row < 17 * 4; ++row)
            bytes += fmt::format("1,m{},{}\n", row / 4, row);
        FollowedFile file("a.csv", bytes);
        file.read();
        QVERIFY2(file.problems().contains("read again 16 times"), qPrintable(file.problems()));
    }

    void aYamlConfigMayEndItsLinesWithCarriageReturns()
    {
        FollowedFile file("config.yaml", "a: 1\rb:\r  c: 2\r\nd: 3\r");
        file.read();
        QCOMPARE(file.problems(), "");
        QCOMPARE(displayText(*file.contents().parsedRun().details().config),
                 withDoubleQuotes("{'a': 1, 'b': {'c': 2}, 'd': 3}"));
    }

    void aLastLineIsTakenInSilenceOnlyIfItDelimitsItself()
    {
        FollowedFile table("a.csv", "step,loss\n1,4\n2,3");
        table.read();
        QCOMPARE(table.read(longStillSeconds), "loss 1:4 2:3");
        QVERIFY(table.problems().endsWith("it is taken as it stands"));
        table.append("\n");
        QCOMPARE(table.read(), "loss 1:4 2:3");
        QCOMPARE(table.problems(), "");
        FollowedFile rows("a.jsonl", withDoubleQuotes("{'step': 1, 'loss': 4}"));
        QCOMPARE(rows.read(), "loss 1:4");
        QCOMPARE(rows.problems(), "");
    }
};

STEPWATCH_TEST(TableShapesTest)
#include "table_shapes_test.moc"
