#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// `text` once for each number from `first` to `last`, which stands for every `@`.
std::string printLoop(int first, int last, const char* text)
{
    std::string log;
    for (int i = first; i <= last; ++i)
        log += QString(text).replace('@', QString::number(i)).toStdString();
    return log;
}

void shapeRow(const char* behaviour, const std::string& bytes, const char* points, const char* runs = "",
              const char* problem = "")
{
    QTest::newRow(behaviour) << bytes << QString(points) << QString(runs) << QString(problem);
}

void addShapeRows()
{
    shapeRow("returns with no counter",
             "episodic returns: 29\nepisodic returns: 24\nepisodic returns: 31\nepisodic returns: 9\n",
             "episodic returns 0:29 1:24 2:31 3:9");
    shapeRow("no space before the next name", "step 1 acc: 0.5data_time: 2.5\nstep 2 acc: 0.75data_time: 1.5\n",
             "acc 1:0.5 2:0.75; data_time 1:2.5 2:1.5");
    shapeRow("missing lines do not make a restarting counter global",
             "Epoch 1 [2/9] loss: 9\nEpoch 1 [4/9] loss: 8\nEpoch 2 [2/9] loss: 7\nEpoch 3 [2/9] loss: 6\n"
             "Epoch 4 [2/9] loss: 5\nEpoch 4 [4/9] loss: 4\nEpoch 5 [8/9] loss: 3\n",
             "loss 2:9 4:8 11:7 20:6 29:5 31:4 44:3");
    shapeRow("one closing line moves no evaluation",
             printLoop(1, 3, "\r 5%|█ | @0/90 [00:01<00:01, 1.00it/s]\n[EVAL] acc: 0.@\n") + "mean value_loss: 0.25\n",
             "acc 10:0.1 20:0.2 30:0.3; mean value_loss 30:0.25");
    shapeRow("nor does one with a counter move the epochs",
             printLoop(1, 3, "Epoch @ loss 0.@\n") + "Finished, step 900, reward 4.5\n",
             "loss 1:0.1 2:0.2 3:0.3; reward 3:4.5");
    shapeRow("a closing line replaces no point", printLoop(1, 2, "Epoch @ loss: 0.@\n") + "Overall, loss: 0.15\n",
             "loss 1:0.1 2:0.2");
    shapeRow("nor does a test that is printed as validation was",
             printLoop(1, 2, "Epoch @ loss: 0.@\naccuracy: 0.@5\n") + "accuracy: 0.05\n",
             "accuracy 1:0.15 2:0.25; loss 1:0.1 2:0.2");
    shapeRow("a flat loss keeps its rows",
             "\r100%|█| 9/9 [00:01<00:01, 1.00it/s]\n" + printLoop(1, 3, "{'loss': 0.0, 'lr': @}\n"),
             "loss 0:0 1:0 2:0; lr 0:1 1:2 2:3");
    shapeRow("a line may start with the best so far", printLoop(1, 2, "best_acc 0.@ | step @ | loss 3.@\n"),
             "best_acc 1:0.1 2:0.2; loss 1:3.1 2:3.2");
    shapeRow("settings that name a result", "Weights: accuracy=0.6, style=0.3\n" + printLoop(1, 3, "loss: 2.@\n"),
             "loss 0:2.1 1:2.2 2:2.3");
    shapeRow("unless their line recurs", "acc: 0.5\n" + printLoop(1, 3, "loss: 2.@\n") + "acc: 0.75\n",
             "acc 0:0.5 2:0.75; loss 0:2.1 1:2.2 2:2.3");
    shapeRow("debug lines are no resumes",
             printLoop(1, 3, "step @00 loss 0.@\n[DEBUG] step 0 reward @.25\n[DEBUG] step 1 reward @.5\n"),
             "loss 100:0.1 200:0.2 300:0.3; reward 0:1.25 1:1.5 2:2.25 3:2.5 4:3.25 5:3.5", "",
             "the lines with 'reward' are drawn by position, since their counter starts again");
    shapeRow("even with the training's names",
             printLoop(1, 3, "step @00 loss 0.@\ninner step 1 loss @.25\ninner step 2 loss @.5\n"),
             "inner/loss 0:1.25 1:1.5 2:2.25 3:2.5 4:3.25 5:3.5; loss 100:0.1 200:0.2 300:0.3", "", "by position");
    shapeRow("a restart of two shapes is one",
             printLoop(1, 3, "iteration @ loss 9.@\nstep=@0, lr=1\n") +
                 printLoop(1, 2, "iteration @ loss 0.@\nstep=@0, lr=2\n"),
             "loss 1:0.1 2:0.2 (1:9.1 2:9.2 3:9.3); lr 10:2 20:2 (10:1 20:1 30:1)");
    shapeRow("lines that crowd one step", printLoop(1, 2, "step @ loss 1.@\nstep @ loss 2.@\nstep @ loss 3.@\n"),
             "loss 0:1.1 1:2.1 2:3.1 3:1.2 4:2.2 5:3.2", "", "most of them would share a step");
    shapeRow("dev and test",
             printLoop(1, 2, "Epoch @ loss 1.@\nEvaluation on dev: acc 0.@\nEvaluation on test: acc 0.0@\n"),
             "acc 1:0.1 2:0.2; loss 1:1.1 2:1.2; test/acc 1:0.01 2:0.02");
    shapeRow("dev and valid, below headings", printLoop(1, 2, "Epoch @ loss 1.@\nDev:\nacc 0.@\nValid:\nacc 0.0@\n"),
             "Dev/acc 1:0.1 2:0.2; Valid/acc 1:0.01 2:0.02; loss 1:1.1 2:1.2");
    shapeRow("a first line renames nothing",
             "loss scale test 1.5\nstep:0/9 val_loss:9.5 step_avg:1ms\nstep:1/9 train_loss:8.5 step_avg:2ms\n",
             "step_avg 0:1 1:2; train_loss 1:8.5; val_loss 0:9.5");
    shapeRow("even after a line of training's",
             "warm-up loss: 9.75\nstep:0/9 val_loss:9.5 step_avg:1ms\nstep:1/9 train_loss:8.5 step_avg:2ms\n"
             "step:2/9 train_loss:7.5 step_avg:3ms\n",
             "step_avg 0:1 1:2 2:3; train_loss 1:8.5 2:7.5; val_loss 0:9.5");
    shapeRow("nor does a heading's value", printLoop(1, 2, "Epoch @ | lr: 0.@\nEpoch @ | Batch 5/9 | loss: @.5\n"),
             "loss 5:1.5 14:2.5; lr 0:0.1 5:0.2");
    shapeRow("a counter between a name and its value", printLoop(1, 2, "Training loss (one batch) at step @0: 0.@\n"),
             "Training loss 10:0.1 20:0.2");
    shapeRow("a sentence before a name",
             printLoop(1, 2, "Epoch @ completed. Mean loss: 0.@\nEpoch @ ended with acc 0.@5\n"),
             "Mean loss 1:0.1 2:0.2; acc 1:0.15 2:0.25");
    shapeRow("source code", "Epoch 1 loss 3.5\n    print(f'{val_loss:.4f}')\nfloat total_loss = 0.5f;\n", "loss 1:3.5");
    shapeRow("a block below a counter", printLoop(1, 2, "--- Iteration @0 ---\nloss: 0.@\nreward: @.5\n"),
             "loss 10:0.1 20:0.2; reward 10:1.5 20:2.5");
    shapeRow("names of several words in a header", "Epoch | Train Loss | Val Acc\n1 | 3.5 | 0.5\n2 | 2.5 | 0.75\n",
             "Train Loss 1:3.5 2:2.5; Val Acc 1:0.5 2:0.75");
}

void addSubjectRows()
{
    shapeRow("a key that names no training", printLoop(1, 2, "step @ task=arc acc=0.@\nstep @ task=piqa acc=0.0@\n"),
             "arc/acc 1:0.1 2:0.2; piqa/acc 1:0.01 2:0.02");
    shapeRow("a batch's file is no key", printLoop(1, 4, "Epoch 1 file=a@.png loss 0.@\n"),
             "loss 0:0.1 1:0.2 2:0.3 3:0.4");
    shapeRow("a task that restarts the count", printLoop(1, 2, "task=t@ step 1 loss @.5\ntask=t@ step 2 loss @.25\n"),
             "loss 1:1.5 2:1.25 | loss 1:2.5 2:2.25", "task-t1, task-t2");
    shapeRow("the first name's words",
             printLoop(1, 2, "Epoch @ Student loss: 1.@ acc: 0.@\nEpoch @ Teacher loss: 2.@ acc: 0.0@\n"),
             "Student loss 1:1.1 2:1.2; Student/acc 1:0.1 2:0.2; Teacher loss 1:2.1 2:2.2; Teacher/acc 1:0.01 2:0.02");
    shapeRow("words after the value", printLoop(1, 2, "epoch @ loss 1.@\nacc 0.@ on dev\nacc 0.0@ on test\n"),
             "dev/acc 1:0.1 2:0.2; loss 1:1.1 2:1.2; test/acc 1:0.01 2:0.02");
    shapeRow("dev and test with no training", printLoop(1, 2, "Epoch @ (dev): BLEU 0.@\nEpoch @ (test): BLEU 0.0@\n"),
             "BLEU 1:0.1 2:0.2; test/BLEU 1:0.01 2:0.02");
    shapeRow("a closing test at the last step", printLoop(1, 2, "step @ loss 0.@\n") + "step 2 loss 9.5 (test set)\n",
             "loss 1:0.1 2:0.2; test/loss 2:9.5");
    shapeRow("or below a remark", printLoop(1, 2, "Epoch @ loss 0.@\n") + "Testing best model\nEpoch 2 loss 9.5\n",
             "loss 1:0.1 2:0.2; val/loss 2:9.5");
    shapeRow("a held-out name gets no prefix",
             printLoop(1, 2, "Epoch @ loss 1.@ val_acc 0.@\n") + "Top:\n  epoch 1 val_acc 0.1\n",
             "loss 1:1.1 2:1.2; val_acc 1:0.1 2:0.2");
    shapeRow("a sentence is no name", printLoop(1, 2, "Epoch @ loss 0.@\n") + "Done after 2 epochs. Final acc: 0.5\n",
             "Final acc 2:0.5; loss 1:0.1 2:0.2");
    shapeRow("the debug level",
             "step 10 loss 0.1\nDEBUG step 1 loss 5.1\nstep 20 loss 0.2\nDEBUG step 2 loss 5.2\n"
             "step 30 loss 0.3\nDEBUG step 0 loss 5.3\nstep 40 loss 0.4\n",
             "inner/loss 0:5.1 1:5.2 2:5.3; loss 10:0.1 20:0.2 30:0.3 40:0.4", "", "by position");
    shapeRow("a flat loss within epochs",
             printLoop(1, 2, "Epoch @ loss 0.5\nEpoch @ loss 0.5\nEpoch @ loss 0.5\nEpoch @ loss 0.5\n"),
             "loss 0:0.5 1:0.5 2:0.5 3:0.5 4:0.5 5:0.5 6:0.5 7:0.5");
    shapeRow("but copies are one point",
             printLoop(1, 2, "Epoch @ loss 0.@\nEpoch @ loss 0.@\nEpoch @ loss 0.@\nEpoch @ loss 0.@\n"),
             "loss 1:0.1 2:0.2");
    shapeRow("an episode after the best so far", printLoop(1, 2, "Best reward: @.5 | Episode: @ | reward: 0.@\n"),
             "Best reward 1:1.5 2:2.5; reward 1:0.1 2:0.2");
    shapeRow("whole percentages", printLoop(1, 2, "Epoch @ loss 0.@\nAccuracy of cat : 5@ %\n"),
             "Accuracy of cat 1:51 2:52; loss 1:0.1 2:0.2");
    shapeRow("three clients that take turns",
             printLoop(1, 4, "Round @ client 1 loss 1.@\nRound @ client 2 loss 2.@\nRound @ client 3 loss 3.@\n"),
             "loss 1:1.1 2:1.2 3:1.3 4:1.4 | loss 1:2.1 2:2.2 3:2.3 4:2.4 | loss 1:3.1 2:3.2 3:3.3 4:3.4",
             "client-1, client-2, client-3");
}

void addAttemptRows()
{
    shapeRow("folds below headings", printLoop(1, 2, "=== Fold @ ===\nEpoch 1 loss @.5\nEpoch 2 loss @.25\n"),
             "loss 1:1.5 2:1.25 | loss 1:2.5 2:2.25", "fold-1, fold-2");
    shapeRow("whose epoch comes after its batches",
             printLoop(1, 2, "Fold @/2\nbatch 5 loss @.5\nEpoch 1 acc 0.@\nbatch 5 loss @.25\nEpoch 2 acc 0.@5\n"),
             "acc 5:0.1 10:0.15; loss 5:1.5 10:1.25 | acc 5:0.2 10:0.25; loss 5:2.5 10:2.25", "fold-1, fold-2");
    shapeRow("seeds that take turns", printLoop(1, 2, "seed=7 step @ loss 0.@\nseed=8 step @ loss 1.@\n"),
             "loss 1:0.1 2:0.2 | loss 1:1.1 2:1.2", "seed-7, seed-8");
    shapeRow("a seed for each step is no label", printLoop(1, 3, "step @ seed @@ loss 0.@\n"),
             "loss 1:0.1 2:0.2 3:0.3");
    shapeRow("models", printLoop(1, 2, "Training Net@\nstep 1 loss @.5\nstep 2 loss @.25\n"),
             "loss 1:1.5 2:1.25 | loss 1:2.5 2:2.25", "Net1, Net2");
    shapeRow("the same label again is a restart", printLoop(1, 2, "Fold 1\nstep 1 loss @.5\nstep 2 loss @.25\n"),
             "loss 1:2.5 2:2.25 (1:1.5 2:1.25)");
    shapeRow("a later inference", printLoop(1, 3, "step @ loss 0.@\n") + printLoop(1, 2, "Inference step @ loss 5.@\n"),
             "loss 1:0.1 2:0.2 3:0.3 | loss 1:5.1 2:5.2", "training, inference");
    shapeRow("or one below a heading",
             printLoop(1, 3, "step @ loss 0.@\n") + "Running inference\n" + printLoop(1, 2, "step @ loss 5.@\n"),
             "loss 1:0.1 2:0.2 3:0.3 | loss 1:5.1 2:5.2", "training, inference");
    shapeRow("a test that prints as training does",
             printLoop(1, 3, "step @ loss 0.@\n") + "Testing...\n" + printLoop(1, 2, "step @ loss 5.@\n"),
             "loss 1:0.1 2:0.2 3:0.3; val/loss 3:5.2");
    const std::string twoEpochs = "Epoch 1/2 loss 1.5\nEpoch 2/2 loss 1.25\n";
    const char* const twoRuns = "loss 1:1.5 2:1.25 | loss 1:1.5 2:1.25";
    shapeRow("titles", "=== LSTM ===\n" + twoEpochs + "=== GRU ===\n" + twoEpochs, twoRuns, "LSTM, GRU");
    shapeRow("a title that returns", printLoop(1, 2, ("LSTM\n" + twoEpochs + "GRU\n" + twoEpochs).c_str()),
             qPrintable(QString("%1 | %1").arg(twoRuns)), "LSTM, GRU, LSTM (2), GRU (2)");
    shapeRow("stages", "Pretraining...\n" + twoEpochs + "Fine-tuning...\n" + twoEpochs, twoRuns,
             "Pretraining, Fine-tuning");
    shapeRow("a setting in words", "Optimizer: adam\nGo\n" + twoEpochs + "Optimizer: sgd\nGo\n" + twoEpochs, twoRuns,
             "adam, sgd");
    shapeRow("a setting's number", printLoop(1, 2, ("INFO:root:dropout = 0.@\n" + twoEpochs).c_str()), twoRuns,
             "dropout-0.1, dropout-0.2");
    shapeRow("numbered experiments", printLoop(1, 2, ("Experiment #@\n" + twoEpochs).c_str()), twoRuns,
             "Experiment-1, Experiment-2");
    const std::string fullBar =
        "\r 50%|█| 1/2 [00:01<00:01, 1.0it/s, loss=1.5]\r100%|█| 2/2 [00:01<00:01, 1.0it/s, loss=1.25]\n";
    shapeRow("models above bars", "Training VGG\n" + fullBar + "Training ResNet18\n" + fullBar, twoRuns,
             "VGG, ResNet18");
    shapeRow("but no other heading between bars", "Pass 1\n" + fullBar + "Pass 2\n" + fullBar,
             "loss 1:1.5 2:1.25 3:1.5 4:1.25");
    shapeRow("folds that are named at their end", printLoop(1, 2, (twoEpochs + "Fold @ accuracy: 0.@\n").c_str()),
             "accuracy 2:0.1; loss 1:1.5 2:1.25 | accuracy 2:0.2; loss 1:1.5 2:1.25", "fold-1, fold-2");
    shapeRow("a job's number is no label",
             printLoop(1, 3,
                       "Job 50@ on node@, pid @\nLoaded data in @.5s\nName: run_2026010@\nstep 1 loss @.5\nstep 2 loss "
                       "@.25\nKilled\n"),
             "loss 1:3.5 2:3.25 (1:1.5 2:1.25) (1:2.5 2:2.25)");
    shapeRow("whole trainings are abandoned with a warning",
             printLoop(1, 3, "Epoch 1/2 loss @.5\nEpoch 2/2 loss @.25\n"),
             "loss 1:3.5 2:3.25 (1:1.5 2:1.25) (1:2.5 2:2.25)", "", "--split-by attempt");
    shapeRow("and crashes without one", printLoop(1, 3, "Epoch 1/9 loss @.5\nEpoch 2/9 loss @.25\n"),
             "loss 1:3.5 2:3.25 (1:1.5 2:1.25) (1:2.5 2:2.25)");
}

} // namespace

class ShapesTest : public QObject {
    Q_OBJECT

private slots:

    void judgesLinesByTheirShape_data()
    {
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("runs");
        QTest::addColumn<QString>("problem");
        addShapeRows();
        addSubjectRows();
        addAttemptRows();
    }

    void judgesLinesByTheirShape()
    {
        QFETCH(std::string, bytes);
        QFETCH(QString, problem);
        FollowedFile file("train.log", bytes);
        QTEST(file.read(), "points");
        QStringList runs;
        for (const ParsedRun& run : file.contents().parsedRuns)
            runs << run.part.c_str();
        QTEST(runs.size() > 1 ? runs.join(", ") : "", "runs");
        QVERIFY2(problem.isEmpty() ? file.problems().isEmpty() : file.problems().contains(problem),
                 qPrintable(file.problems()));
        QCOMPARE(cuttingFault("train.log", bytes, false), "");
    }

    void obeysAChoice_data()
    {
        QTest::addColumn<QString>("stepFrom");
        QTest::addColumn<QString>("splitBy");
        QTest::addColumn<QString>("points");
        const auto row = [](const char* behaviour, const char* stepFrom, const char* splitBy, const char* points) {
            QTest::newRow(behaviour) << QString(stepFrom) << QString(splitBy) << QString(points);
        };
        const char* const guessed = "loss 10:0.1 20:0.2; tokens 10:100 20:200; val_loss 10:1.5 20:2.5";
        row("none", "", "", guessed);
        row("names that the log lacks", "samples", "fold", guessed);
        row("a printed name", "tokens", "", "loss 100:0.1 200:0.2; val_loss 100:1.5 200:2.5");
        row("the epoch", "epoch", "", "loss 1:0.1 2:0.2; tokens 1:100 2:200; val_loss 1:1.5 2:2.5");
        row("the position", "position", "", "loss 0:0.1 1:0.2; tokens 0:100 1:200; val_loss 0:1.5 1:2.5");
        row("a label", "", "opt",
            "loss 10:0.1; tokens 10:100; val_loss 10:1.5 | loss 20:0.2; tokens 20:200; val_loss 20:2.5");
    }

    void obeysAChoice()
    {
        QFETCH(QString, stepFrom);
        QFETCH(QString, splitBy);
        FollowedFile file("train.log", printLoop(1, 2, "Epoch @ step @0 opt=adam@ loss 0.@ tokens @00\nval_loss @.5\n"),
                          {}, {stepFrom.toStdString(), splitBy.toStdString()});
        QTEST(file.read(), "points");
        const auto& [steps, splits] = file.contents().alternatives;
        QCOMPARE(std::set(steps.begin(), steps.end()), (std::set<std::string>{"position", "step", "epoch", "tokens"}));
        QCOMPARE(splits, std::vector<std::string>{"opt"});
    }

    void splitsByAttempt()
    {
        const std::string log = printLoop(1, 2, "seed: 7\nstep 1 loss @.5\nstep 2 loss @.25\n");
        FollowedFile guessed("train.log", log);
        guessed.read();
        QCOMPARE(guessed.contents().alternatives.splits, std::vector<std::string>{"attempt"});
        FollowedFile chosen("train.log", log, {}, {.splitBy = "attempt"});
        QCOMPARE(chosen.read(), "loss 1:1.5 2:1.25 | loss 1:2.5 2:2.25");
        QCOMPARE(chosen.contents().parsedRuns.at(1).part, "attempt-2");
    }

    void takesTheStepFromTheEndOfABlock()
    {
        FollowedFile file(
            "train.log",
            printLoop(1, 2, "Learning iteration @/9\n  Mean reward: 0.@\n  Total timesteps: @00\n  ETA: 5s\n"), {},
            {.stepFrom = "Total timesteps"});
        QCOMPARE(file.read(), "Mean reward 100:0.1 200:0.2");
        QCOMPARE(std::ranges::count(file.contents().alternatives.steps, "Total timesteps"), 1);
    }

    void countsEveryNumber()
    {
        FollowedFile file(
            "train.log", "batch_size: 32\n[rank0]: step 1 loss 3.5 (3.75)\n[rank1]: step 1 loss 3.5 (3.75)\n"
                         "\r 5%|█| 2/9 [00:01<00:01, 1.0it/s, loss=2.75]\r 5%|█| 2/9 [00:01<00:01, 1.0it/s, loss=2.5]\n"
                         "Saved best model, loss: 2.5\n{'train_runtime': 9.5}\n");
        QCOMPARE(file.read(), "loss 1:3.5 2:2.5");
        QCOMPARE(file.ledger(), "8 numbers: 2 on curves, 2 repeated, 1 final, 3 unused");
        QCOMPARE(file.contents().tally.skippedLines.at(0).example, "line 1: batch_size: 32");
    }

    /// Long stretches of one shape are stored in bulk, which lines that arrive one at a time never are.
    void readsALongLogAsItDoesLineByLine()
    {
        const std::string log = printLoop(1, 60, "step @/900 (@.5%) | loss: 1.@ | dt: @ms | epoch: 1\r\n") +
                                "step 61/900 (1.5%) | loss: 1 | dt: 2s | epoch: 1\n" +
                                printLoop(1, 9, "step 61/900 (1.5%) | loss: 2.@ | dt: 1ms | epoch: 1\n") +
                                printLoop(40, 99, "step @/900 (0.5%) | loss: @ | dt: 1.@s | epoch: 2\n") + "Fold 2\n" +
                                printLoop(1, 50, "Epoch 1 [@/50] loss 0.@, lr 1e-@\n") +
                                printLoop(1, 50, "Epoch 2 [@/50] loss 0.@, lr 1e-@\n");
        FollowedFile whole("train.log", log);
        FollowedFile trickled("train.log", log);
        trickled.rewrite({});
        for (const std::string_view line : split(std::string_view(log).substr(0, log.size() - 1), '\n')) {
            trickled.append(std::string(line) + "\n");
            trickled.catchUp();
        }
        QCOMPARE(whole.read(), trickled.read());
        QCOMPARE(whole.ledger(), trickled.ledger());
        QCOMPARE(whole.problems(), "");
        QVERIFY(whole.ledger().startsWith("590 numbers"));
    }

    void aCrashBelongsToTheLastFold()
    {
        FollowedFile file("train.log", printLoop(1, 2, "Fold @\nstep 1 loss 3.5\nstep 2 loss 2.5\n") + "Killed\n");
        file.read();
        QCOMPARE(file.contents().parsedRuns.at(0).details().lastWords, "");
        QCOMPARE(file.contents().parsedRuns.at(1).details().lastWords, "Killed");
    }

    void goesOnFromTheCacheWithoutReadingAgain()
    {
        const std::string log = printLoop(1, 3, "Epoch @ step 5/9 loss 1.5\n");
        FollowedFile file("train.log", log);
        file.read();
        file.contents().complain("kept");
        file.reopen(log);
        file.append("Epoch 4 step 5/9 loss 2.5\n");
        QCOMPARE(file.read(), "loss 5:1.5 14:1.5 23:1.5 32:2.5");
        QCOMPARE(file.problems(), "kept");
    }
};

STEPWATCH_TEST(ShapesTest)
#include "shapes_test.moc"
