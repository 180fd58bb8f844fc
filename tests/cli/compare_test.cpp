#include "stepwatch/base/text/text.h"
#include "tests/support/files.h"
#include "tests/support/sweep.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

class CompareTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase() { m_live = recordSweep(m_folder.path("sweep")); }

    void checkGivesTheExactSteps()
    {
        const CommandResult result = run({"check", m_folder.path("sweep"), "--json"});
        QCOMPARE(result.status, 3);
        QCOMPARE(listed(result, "incidents", {"run", "kind", "metric", "step"}),
                 "dead crashed  300; nan non-finite train/loss 211; resumed resume  150; spike spike train/loss 137");
    }

    void theSpikeRuleCanBeChanged_data()
    {
        QTest::addColumn<QString>("options");
        QTest::addColumn<QString>("steps");
        QTest::newRow("by default the early fall hides it") << ""
                                                            << "";
        QTest::newRow("a short window has forgotten the fall") << "--window 20"
                                                               << "60";
        QTest::newRow("it is 10 deviations up") << "--window 20 --sigmas 9.9"
                                                << "60";
        QTest::newRow("and no more") << "--window 20 --sigmas 10.1"
                                     << "";
    }

    void theSpikeRuleCanBeChanged()
    {
        QFETCH(QString, options);
        std::string log;
        for (int step = 1; step <= 70; ++step) {
            const int loss = step <= 10 ? 100 : step == 60 ? 15 : 4 + 2 * (step % 2);
            log += "step: " + std::to_string(step) + " | loss: " + std::to_string(loss) + "\n";
        }
        m_folder.write("bump/train.log", log);
        std::vector<std::string> words{"check", m_folder.path("bump"), "--json"};
        for (const QString& word : options.split(' ', Qt::SkipEmptyParts))
            words.push_back(word.toStdString());
        QTEST(listed(run(words), "incidents", {"step"}), "steps");
    }

    void aMinorIncidentFailsOnlyAStrictCheck()
    {
        m_folder.write("overflow/log.csv", "step,loss,grad_norm\n1,3,1\n2,2,inf\n3,1,1\n");
        const CommandResult result = run({"check", m_folder.path("overflow"), "--json"});
        QCOMPARE(listed(result, "incidents", {"kind", "severity"}), "non-finite minor");
        QCOMPARE(result.status, 0);
        QCOMPARE(run({"check", m_folder.path("overflow"), "--strict"}).status, 3);
    }

    void aLogThatEndsInATracebackHasCrashed()
    {
        m_folder.write("oom/train.log", "step: 1 | loss: 3\nstep: 2 | loss: 2\nTraceback (most recent call last):\n"
                                        "RuntimeError: CUDA out of memory\n");
        QCOMPARE(listed(run({"check", m_folder.path("oom"), "--json"}), "incidents", {"kind", "severity"}),
                 "crashed major");
        const Json cause = Json::parse(run({"ls", m_folder.path("oom"), "--json"}).output)["runs"][0]["cause"];
        QVERIFY(cause["kind"] == "out-of-memory" && cause["detail"] == "RuntimeError: CUDA out of memory");
    }

    void aResumeAloneIsNoFailure()
    {
        QCOMPARE(run({"check", m_folder.path("sweep/resumed"), m_folder.path("sweep/live")}).status, 0);
    }

    void rolledBackSpikesAreOneEpisodeAndNoFailure()
    {
        std::string log = "step,loss,grad_norm\n";
        for (const auto& [first, last] : {std::pair(1, 300), {201, 400}}) {
            for (int step = first; step <= last; ++step)
                log += fmt::format("{},{},{}\n", step, first == 1 && step == 260 ? 99 : 4 + step % 2,
                                   first == 1 && step == 250 ? 99 : 4 + step % 2);
        }
        m_folder.write("rollback/log.csv", log);
        m_folder.write("rollback/step200/config.json", "{}");
        const CommandResult json = run({"check", m_folder.path("rollback"), "--json"});
        QCOMPARE(json.status, 0);
        QCOMPARE(listed(json, "incidents", {"kind", "step"}), "resume 201; spike 250; spike 260");
        QVERIFY(Json::parse(json.output)["incidents"][1]["abandoned"] == true);
        const std::string table = run({"check", m_folder.path("rollback")}).output;
        QVERIFY2(
            contains(
                table,
                "moved first; then loss at 260; rolled back by the resume at 201; last checkpoint before it: step 200"),
            table.c_str());
    }

    void everyCommandTakesDerivedMetricsAndQueries()
    {
        const auto asked = [&](std::vector<std::string> words) {
            words.insert(words.end(),
                         {m_folder.path("sweep"), "--derive", "kilo=tokens / 1k", "--where", "name = bs*"});
            return run(words);
        };
        QCOMPARE(listed(asked({"ls", "--json", "--where", "kilo > 20"}), "runs", {"name"}), "bs64");
        QCOMPARE(listed(asked({"rank", "-m", "train/loss", "--x", "kilo", "--json"}), "runs", {"name", "step"}),
                 "bs32 400; bs64 200");
        QCOMPARE(asked({"check"}).status, 0);
        const Json kilo = Json::parse(asked({"export", "-m", "kilo"}).output)["runs"][0]["metrics"]["kilo"];
        QVERIFY(kilo["derived"] == "tokens / 1k" && kilo["value"].back() == 12.8);

        const CommandResult unknown = asked({"ls", "--derive", "a=exp(train/los)"});
        QVERIFY2(unknown.status == 1 && contains(unknown.errors, "column 7") &&
                     contains(unknown.errors, "'train/loss'"),
                 unknown.errors.c_str());
        QCOMPARE(asked({"ls", "--derive", "a=exp("}).status, 2);
    }

    void anAlertNamesTheRunsThatItCannotJudge()
    {
        m_folder.write("partial/a/log.csv", "step,x\n1,1\n");
        for (const std::string name : {"b", "c"})
            m_folder.write("partial/" + name + "/log.csv", "step,y\n1,1\n");
        const CommandResult some = run({"check", m_folder.path("partial"), "--alert", "high=x > 5"});
        QCOMPARE(some.status, 0);
        QVERIFY2(contains(some.errors, "b is not judged, since it has no x; the same goes for 1 other run"),
                 some.errors.c_str());
        const CommandResult all = run({"check", m_folder.path("partial"), "--alert", "high=x > y"});
        QCOMPARE(all.status, 1);
        QVERIFY2(contains(all.errors, "no run has a value for it; as for a, it has no y"), all.errors.c_str());
    }

    void tellsTheDeadFromTheLiving()
    {
        QCOMPARE(listed(run({"ls", m_folder.path("sweep/dead"), m_folder.path("sweep/live"), "--json"}), "runs",
                        {"name", "state"}),
                 "dead crashed; live live");
    }

    void ranksAtAnEqualBudget_data()
    {
        QTest::addColumn<QStringList>("options");
        QTest::addColumn<int>("at");
        QTest::addColumn<QString>("order");
        QTest::newRow("steps favour the large batch")
            << QStringList() << 320 << "bs64 320; bs32 320; spike 320; resumed 320; live 320; nan 320";
        QTest::newRow("tokens are fair") << QStringList{"--x", "tokens"} << 10'240
                                         << "bs32 320; bs64 160; spike 320; resumed 320; live 320; nan 320";
        QTest::newRow("a run short of the budget is left out")
            << QStringList{"--x", "tokens", "--at", "12.8k"} << 12'800
            << "bs32 400; bs64 200; spike 400; resumed 400; nan 400";
        QTest::newRow("NaN is last when higher is better, too")
            << QStringList{"--at", "400", "--max"} << 400 << "resumed 400; spike 400; bs32 400; bs64 400; nan 400";
    }

    void ranksAtAnEqualBudget()
    {
        QFETCH(QStringList, options);
        std::vector<std::string> words{"rank", m_folder.path("sweep"), "-m", "train/loss", "--json"};
        std::ranges::transform(options, std::back_inserter(words),
                               [](const QString& text) { return text.toStdString(); });
        const CommandResult result = run(words);
        QTEST(listed(result, "runs", {"name", "step"}), "order");
        QTEST(Json::parse(result.output)["at"].get<int>(), "at");
    }

    void suggestsTheMetricThatWasMeant()
    {
        const CommandResult result = run({"rank", m_folder.path("sweep"), "-m", "train/los"});
        QCOMPARE(result.status, 1);
        QVERIFY(result.errors.find("did you mean 'train/loss'") != std::string::npos);
    }

    void diffGivesOnlyWhatDiffers()
    {
        const CommandResult result = run({"diff", m_folder.path("sweep/bs32"), m_folder.path("sweep/bs64"), "--json"});
        QCOMPARE(Json::parse(result.output)["keys"].dump().c_str(),
                 R"({"data.batch_size":{"bs32":32,"bs64":64},"optim.lr":{"bs32":0.0001,"bs64":0.0002}})");
    }

    void diffFollowsCheckpointsAndDataPaths()
    {
        for (const std::string name : {"a", "b"}) {
            m_folder.write("olmo/" + name + "/metrics_step1.json", R"({"loss": 1})");
            m_folder.write("olmo/" + name + "/step1/config.json", R"({"lr": 1})");
            m_folder.write("olmo/" + name + "/step1/data_paths.txt", "shared.npy\n" + name + ".npy\n");
        }
        m_folder.write("olmo/a/step2/config.json", R"({"lr": 2})");
        const CommandResult result = run({"diff", m_folder.path("olmo"), "--json"});
        QCOMPARE(listed(result, "checkpoint_changes", {"run", "step", "key", "before", "after"}), "a 2 lr 1 2");
        QCOMPARE(Json::parse(result.output)["data_paths"].dump().c_str(), R"({"a.npy":["a"],"b.npy":["b"]})");
    }

private:
    static CommandResult run(const std::vector<std::string>& words)
    {
        return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
    }

    static QString listed(const CommandResult& result, const char* list, const std::vector<std::string>& keys)
    {
        const Json document = Json::parse(result.output);
        QStringList items;
        for (const Json& item : document.at(list)) {
            QStringList cells;
            for (const std::string& key : keys)
                cells << QString::fromStdString(item.at(key).dump()).remove('"');
            items << cells.join(' ');
        }
        return items.join("; ");
    }

    ScratchFolder m_folder;
    std::unique_ptr<Recorder> m_live;
};

STEPWATCH_TEST(CompareTest)
#include "compare_test.moc"
