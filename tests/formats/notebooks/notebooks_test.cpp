#include "tests/formats/followed_file.h"
#include "tests/formats/saved_files.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class NotebooksTest : public QObject {
    Q_OBJECT

    static std::string epochs(int first, std::initializer_list<const char*> losses)
    {
        std::string text;
        for (const char* const loss : losses)
            text += "Epoch " + std::to_string(first++) + "/9\nloss: " + loss + "\n";
        return text;
    }

    static std::string stepTable(int done = 20)
    {
        return "<div><progress value='" + std::to_string(done) +
               "' max='20'></progress>[20/20 00:01 < 00:02, Epoch 1/1]</div><table><thead><tr><th>Step</th>"
               "<th>Training Loss</th><th>Validation Loss</th></tr></thead><tbody><tr><td>10</td><td>No log</td>"
               "<td>3.5</td></tr><tr><td>20</td><td>2.500</td><td>nan</td></tr></tbody></table><p>";
    }

    static std::string refusalOf(const std::string& bytes, bool chosen)
    {
        const ScratchFolder folder;
        folder.write("a.ipynb", bytes);
        Candidate candidate(Storage::local(), folder.path(), "a.ipynb", chosen);
        return recognise(candidate).source ? "taken" : candidate.refusal();
    }

private slots:

    void readsSavedOutput_data()
    {
        using namespace jupyter;
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("points");
        const auto row = [](const char* title, const std::vector<std::vector<Output>>& cells, const char* points) {
            QTest::newRow(title) << QByteArray::fromStdString(notebook(cells)) << points;
        };
        const Output first = stream(epochs(1, {"4.5", "3.5"}));
        row("a stream cut inside a number", {{stream("step 1 loss 4.5\nstep 2 loss 3"), stream(".25")}},
            "loss 1:4.5 2:3.25");
        row("two streams", {{stream("step 1 loss 4.5"), stream("1 warning\n", "stderr"), stream("step 2 loss 3.5")}},
            "loss 1:4.5 2:3.5");
        row("plain displays", {{display("step 1 loss 4.5"), display("step 2 loss 3.5")}}, "loss 1:4.5 2:3.5");
        const auto bar = [](const std::string& count, const std::string& loss) {
            return "\b\b\b\r\x1B[1m" + count +
                   "/4\x1B[0m \x1B[32m━━━━\x1B[0m\x1B[37m\x1B[0m \x1B[1m1s\x1B[0m 2ms/step - loss: " + loss;
        };
        row("Keras 3",
            {{stream("Epoch 1/2\n" + bar("1", "9.5")), stream(bar("4", "4.5") + "\nEpoch 2/2\n" + bar("4", "3.5"))}},
            "loss 1:4.5 2:3.5");
        row("Transformers", {{html(stepTable())}}, "Training Loss 20:2.5; Validation Loss 10:3.5 20:NaN");
        row("fastai",
            {{html("<table><tr><th>epoch</th><th>train_loss</th><th>time</th></tr><tr><td>0</td><td>1.5</td>"
                   "<td>00:12</td></tr><tr><td>1</td><td>0.5</td><td>00:11</td></tr></table>")}},
            "train_loss 0:1.5 1:0.5");
        row("two cells are two runs", {{first}, {stream(epochs(1, {"2.5", "1.5"}))}},
            "loss 1:4.5 2:3.5 | loss 1:2.5 2:1.5");
        row("so are two trainings in a cell", {{stream(epochs(1, {"4.5", "3.5", "3"}) + epochs(1, {"2.5", "1.5"}))}},
            "loss 1:4.5 2:3.5 3:3 | loss 1:2.5 2:1.5");
        row("a later cell goes on", {{first}, {stream("x 1\n")}, {stream(epochs(3, {"2.5", "1.5"}))}},
            "loss 1:4.5 2:3.5 3:2.5 4:1.5");
        row("a longer interval is no continuation",
            {{stream("step 1 loss 4.5\nstep 2 loss 3.5\n")}, {stream("step 50 loss 2.5\nstep 100 loss 1.5\n")}},
            "loss 1:4.5 2:3.5 | loss 50:2.5 100:1.5");
        row("what a table's cell printed joins it",
            {{html(stepTable()), stream("step 10 loss 4.5\nstep 20 loss 3.5\n")}},
            "Training Loss 20:2.5; Validation Loss 10:3.5 20:NaN; loss 10:4.5 20:3.5");
        row("an evaluation is no run", {{first}, {stream("Test loss: 0.5\n")}}, "loss 1:4.5 2:3.5");
        row("nor is the source", {{stream("hello 1\n")}}, "not recognised");
        row("nor a comparison of models", {{stream("accuracy: 0.5\naccuracy: 0.6\naccuracy: 0.7\n")}},
            "not recognised");
        row("nor a loop of evaluations", {{stream("Evaluating\nloss: 4.5\nloss: 3.5\nloss: 2.5\nloss: 1.5\n")}},
            "not recognised");
        row("nor a DataFrame", {{display("   step  loss\n0  1  4.5\n1  2  3.5", "text/html", stepTable())}},
            "not recognised");
        row("nor a table with row labels",
            {{html("<table><tr><th>step</th><th>loss</th></tr><tr><th>1</th><td>4.5</td></tr></table>")}},
            "not recognised");
        row("nor a picture's text",
            {{display("step 1 loss 4.5\nstep 2 loss 3.5", "image/png", std::string(100'000, 'A'))}}, "not recognised");
        std::string nested;
        for (int i = 0; i < 100'000; ++i)
            nested += "<div>";
        row("nor endless nesting", {{html(nested + stepTable())}}, "not recognised");
        QTest::newRow("format 3") << QByteArray(
                                         "{\"worksheets\": [{\"cells\": [{\"outputs\": [{\"output_type\": "
                                         "\"stream\", \"text\": [\"step 1 loss 4\\n\", \"step 2 loss 3\"]}]}]}]}")
                                  << "loss 1:4 2:3";
    }

    void readsSavedOutput()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, points);
        QCOMPARE(FollowedFile("a.ipynb", bytes.toStdString()).read(), points);
    }

    void namesRunsByCellAndCountsEveryNumber()
    {
        using namespace jupyter;
        const std::string twice = epochs(1, {"4.5", "3.5"}) + epochs(1, {"2.5", "1.5"});
        FollowedFile file("a.ipynb", notebook({{}, {stream(twice)}, {stream("step 7 loss 0.5\n")}}));
        file.read();
        QCOMPARE(file.contents().parsedRuns.at(0).part, "cell 2");
        QCOMPARE(file.contents().parsedRuns.at(1).part, "cell 2.2");
        QCOMPARE(file.ledger(), "5 numbers: 4 on curves, 1 unused");
    }

    void knowsHowATrainingEnded()
    {
        using namespace jupyter;
        FollowedFile file("a.ipynb", notebook({{html(stepTable()), exception("NameError", "plt")},
                                               {stream(epochs(1, {"4.5", "3.5"})), exception("KeyboardInterrupt")},
                                               {stream(epochs(1, {"4.5", "3.5"})), exception("OSError", "full")}}));
        file.read();
        const std::deque<ParsedRun>& runs = file.contents().parsedRuns;
        QCOMPARE(runs.at(0).details().outcome, Outcome::Finished);
        QCOMPARE(runs.at(1).details().outcome, Outcome::Stopped);
        QCOMPARE(runs.at(2).details().outcome, Outcome::Crashed);
        QCOMPARE(runs.at(2).details().outcomeReason, "OSError: full");
    }

    void theCellThatRanLastMayStillBeRunning()
    {
        const jupyter::Output output = jupyter::stream(epochs(1, {"4.5", "3.5"}));
        jupyter::Output saved = jupyter::Output::parse(jupyter::notebook({{output}, {output}}));
        saved["cells"][0]["execution_count"] = 2;
        saved["cells"][1]["execution_count"] = 1;
        FollowedFile file("a.ipynb", saved.dump());
        file.read();
        QVERIFY(!file.contents().parsedRuns.at(0).details().outcome);
        QCOMPARE(file.contents().parsedRuns.at(1).details().outcome, Outcome::Finished);
    }

    void isSilentWithoutATrainingUnlessChosen()
    {
        QCOMPARE(refusalOf(jupyter::notebook({{}}), false), "");
        QCOMPARE(refusalOf(jupyter::notebook({{}}), true),
                 "no metrics found: the notebook was saved without its output");
        const std::string whole = jupyter::notebook({{jupyter::stream("a")}});
        QVERIFY(refusalOf(whole.substr(0, whole.size() - 20), false).ends_with("the JSON is cut short"));
    }

    void readsTheSameHoweverItWasCut()
    {
        QCOMPARE(cuttingFault("a.ipynb", jupyter::notebook({{jupyter::stream(epochs(1, {"4.5", "3.5"}))}})), "");
    }
};

STEPWATCH_TEST(NotebooksTest)
#include "notebooks_test.moc"
