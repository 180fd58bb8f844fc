#include "tests/runs/viewing.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

QString finalValuesText(const Run& run)
{
    QStringList values;
    for (const auto& [name, value] : run.details->finalValues)
        values << QString("%1=%2").arg(name.c_str()).arg(value);
    return values.join(' ');
}

} // namespace

class FinalValuesTest : public QObject {
    Q_OBJECT

private slots:

    void belongToTheLatestTraining_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const Files& files, const QString& expected) {
            QTest::newRow(name) << files << expected;
        };
        const std::string summary = R"({"event": "summary", "step": 9, "values": {"score": 99}})"
                                    "\n";
        const std::string spiked = journal(1, 9, 99) + summary;
        const std::string retry = journal(6, 9, 2, R"(, "resume_step": 5)");
        row("an earlier launch's summary", {{firstLaunch, spiked}, {secondLaunch, retry}}, "");
        row("which hid the later one's file",
            {{firstLaunch, spiked}, {secondLaunch, retry}, {"metrics.json", R"({"score": 2})"}}, "score=2");
        row("a launch that only goes on", {{firstLaunch, spiked}, {secondLaunch, journal(10, 12, 2)}}, "");
        row("one that only evaluates leaves them",
            {{firstLaunch, spiked},
             {secondLaunch, journal(9, 9, 2) +
                                R"({"event": "ended", "step": 9, "how": "finished", "only_evaluated": true})"
                                "\n"}},
            "score=99");
        row("so does one that dies before its first step", {{firstLaunch, spiked}, {secondLaunch, journal(1, 0, 2)}},
            "score=99");
        row("and one that resumes with nothing left to do",
            {{firstLaunch, spiked}, {secondLaunch, journal(1, 0, 2, R"(, "resume_step": 9)")}}, "score=99");
        row("a resume within a launch",
            {{firstLaunch, spiked + R"({"event": "resume", "step": 9, "resume_step": 5})"
                                    "\n"}},
            "");
        row("an undeclared one",
            {{firstLaunch, spiked + R"({"step": 6, "metrics": {"loss": 2}})"
                                    "\n"
                                    R"({"step": 7, "metrics": {"loss": 2}})"
                                    "\n"}},
            "");
        row("a summary from before the steps that were rolled back",
            {{firstLaunch, spiked + R"({"step": 20, "metrics": {"loss": 2}})"
                                    "\n"
                                    R"({"event": "resume", "step": 20, "resume_step": 15})"
                                    "\n"}},
            "score=99");
        row("a file left by the abandoned branch",
            {{firstLaunch, journal(1, 9, 99)}, {secondLaunch, retry}, {"metrics.json", R"({"loss": 99, "score": 1})"}},
            "");
        row("the same beside a table", {{"x.jsonl", rows(1, 9, 99) + rows(6, 9, 2)}, {"metrics.json", lossOf(99)}}, "");
        row("the retry's own file", {{"x.jsonl", rows(1, 9, 99) + rows(6, 9, 2)}, {"metrics.json", lossOf(2)}},
            "loss=2");
        const std::string closing = "{'train_runtime': 5.0, 'train_loss': 99.0}\n";
        row("a log that ends", {{"train.log", consoleLog(1, 9, 99) + closing}}, "train_runtime=5 train_loss=99");
        row("a log that goes on after its end", {{"train.log", consoleLog(1, 9, 99) + closing + consoleLog(6, 9, 2)}},
            "");
        row("a later log",
            {{stepFile(1), lossOf(99)},
             {"train-1.log", consoleLog(1, 9, 99) + closing},
             {"train-2.log", consoleLog(6, 9, 2)}},
            "");
        row("a trainer's state that goes on after its end",
            {{"trainer_state.json",
              R"({"log_history": [{"step": 1, "loss": 99}, {"step": 1, "train_runtime": 5, "train_loss": 99}, {"step": 2, "loss": 2}]})"}},
            "");
    }

    void belongToTheLatestTraining()
    {
        QFETCH(Files, files);
        Viewing viewing(files);
        viewing.poll();
        QTEST(finalValuesText(viewing.run()), "expected");
    }

    void aCopyThatLostItsFileTimesSaysSo()
    {
        Viewing viewing;
        const auto pointAt = [&](int step) {
            return "{\"step\": " + std::to_string(step) +
                   ", \"time\": " + std::to_string(viewing.clock.wall() - 1000 + step) +
                   ", \"metrics\": {\"loss\": 2}}\n";
        };
        viewing.storage.write("/runs/a/" + firstLaunch, journal(1, 0, 2) + pointAt(5) + pointAt(6));
        viewing.storage.write("/runs/a/" + secondLaunch, journal(1, 0, 2, R"(, "resume_step": 5)") + pointAt(7));
        viewing.storage.write("/runs/a/metrics.json", R"({"score": 1})");
        viewing.poll();
        QVERIFY(viewing.problems.contains("metrics.json: its final values may be those of an earlier launch"));
        viewing.storage.write("/runs/a/metrics.json", R"({"score": 1, "loss": 2})");
        viewing.poll(10);
        QCOMPARE(viewing.problems, "");
    }

    void aFileFromBeforeARelaunchWaitsToBeWrittenAgain()
    {
        Viewing viewing(Files{{firstLaunch, journal(1, 0, 1)}});
        const auto train = [&](const std::string& launch, int first, int last) {
            for (int step = first; step <= last; ++step) {
                viewing.clock.advance(10);
                viewing.storage.append("/runs/a/" + launch, "{\"step\": " + std::to_string(step) +
                                                                ", \"time\": " + std::to_string(viewing.clock.wall()) +
                                                                ", \"metrics\": {\"loss\": 1}}\n");
            }
        };
        const auto finalValues = [&] {
            viewing.poll(10);
            return finalValuesText(viewing.run());
        };
        train(firstLaunch, 1, 5);
        viewing.storage.write("/runs/a/metrics.json", R"({"score": 99})");
        QCOMPARE(finalValues(), "score=99");
        viewing.storage.write("/runs/a/" + secondLaunch, journal(1, 0, 1));
        QCOMPARE(finalValues(), "score=99");
        train(secondLaunch, 6, 9);
        QCOMPARE(finalValues(), "");
        viewing.storage.write("/runs/a/metrics.json", R"({"score": 2})");
        QCOMPARE(finalValues(), "score=2");
    }
};

STEPWATCH_TEST(FinalValuesTest)
#include "final_values_test.moc"
