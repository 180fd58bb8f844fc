#include "tests/formats/followed_file.h"
#include "tests/formats/saved_files.h"
#include "tests/support/database_writer.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class SwanlabAndOptunaTest : public QObject {
    Q_OBJECT

    static QString reread(Source& source, std::vector<FolderEntry> files = {})
    {
        source.takeFiles(files, true);
        while (source.read({Storage::local()}).more) {
        }
        return describePoints(source.contents());
    }

private slots:

    void readsSwanLabsRecords()
    {
        using namespace swanlab;
        const std::string bytes = file(
            2, {proto::bytes(10, proto::bytes(4, "swan-1")), scalar(0, "loss", 4.5), scalar(0, "__swanlab__.cpu", 9),
                scalar(1, "loss", 0), proto::bytes(11, proto::integer(1, 2) + proto::bytes(2, "at x\nOSError\n"))});
        FollowedFile followed("run-a.swanlab", bytes);
        QCOMPARE(followed.read(), "loss 0:4.5 1:0");
        QCOMPARE(followed.ledger(), "3 numbers: 2 on curves, 1 unused");
        const RunDetails& details = followed.contents().parsedRun().details();
        QCOMPARE(details.ownName, "swan-1");
        QCOMPARE(details.outcome, Outcome::Crashed);
        QCOMPARE(details.outcomeReason, "OSError");
        QCOMPARE(cuttingFault("run-a.swanlab", bytes), "");
        FollowedFile newer("run-a.swanlab", file(3, {scalar(0, "loss", 1)}));
        QCOMPARE(newer.read(), "");
        QVERIFY(newer.problems().contains("version 2 or older"));
    }

    void readsSwanLabsBackup()
    {
        const std::string record = "{\"model_type\": \"Scalar\", \"data\": {\"key\": \"loss\", \"metric\": ";
        QCOMPARE(FollowedFile("backup.swanlab", swanlab::file(1, {record + swanlab::entry(1, "4.5") + "}}\n",
                                                                  record + swanlab::entry(2, "\"NaN\"") + "}}\n"}))
                     .read(),
                 "loss 1:4.5 2:NaN");
    }

    void followsSwanLabsLogsCutAtAnyByte()
    {
        const ScratchFolder folder;
        const std::vector<FolderEntry> files{{"logs/0/10000.log"}, {"logs/0/9000.log"}};
        folder.write("run-2026-a/files/swanlab-metadata.json", "{}");
        folder.write("run-2026-a/logs/0/9000.log", swanlab::entry(1, "4.5"));
        Candidate candidate(Storage::local(), folder.path("run-2026-a"), "logs/0/9000.log", false);
        const std::unique_ptr<Source> source = recognise(candidate).source;
        QCOMPARE(reread(*source, files), "metric 0 1:4.5");
        QVERIFY(contains(source->contents().problems.at(0).message, "runs.swanlab"));

        DatabaseWriter(folder.path("runs.swanlab"), "DELETE")
            .run("CREATE TABLE experiment AS SELECT 7 AS id, 'run-2026-a' AS run_id, 'first' AS name, 1 AS status;"
                 "CREATE TABLE tag AS SELECT 7 AS experiment_id, 'loss' AS name, '0' AS folder;"
                 "INSERT INTO tag VALUES (8, 'other', '0')");
        for (const char byte : swanlab::entry(2, "3.25")) {
            folder.append("run-2026-a/logs/0/10000.log", std::string(1, byte));
            const QString points = reread(*source, files);
            QVERIFY2(points == "loss 1:4.5" || points == "loss 1:4.5 2:3.25", qPrintable(points));
        }
        QCOMPARE(reread(*source, files), "loss 1:4.5 2:3.25");
        QCOMPARE(source->contents().parsedRun().details().outcome, Outcome::Finished);
        QVERIFY(source->contents().problems.empty());
        folder.write("run-2026-a/logs/0/9000.log", swanlab::entry(0, "7.125"));
        QCOMPARE(reread(*source, files), "loss 0:7.125 2:3.25");
    }

    void followsOptunasTrials()
    {
        const ScratchFolder folder;
        DatabaseWriter writer(folder.path("study.db"), "WAL");
        writer.run(optunaTables +
                   "INSERT INTO studies VALUES (1, 'tune'); INSERT INTO study_directions VALUES ('MAXIMIZE', 1, 0);"
                   "INSERT INTO trials VALUES (1, 0, 1, 'RUNNING', '2026-01-05 10:00:00'), (2, 1, 1, 'WAITING', NULL);"
                   "INSERT INTO trial_params VALUES (1, 'opt', 1.0, '{\"attributes\": {\"choices\": [\"a\", \"b\"]}}'),"
                   "(1, 'depth', 3.0, '{\"name\": \"IntDistribution\"}');"
                   "INSERT INTO trial_intermediate_values VALUES (1, 0, 0.5, 'FINITE')");
        Candidate candidate(Storage::local(), folder.path(), "study.db", false);
        const std::unique_ptr<Source> source = recognise(candidate).source;
        QCOMPARE(reread(*source), "value 0:0.5");
        ParsedRun& trial = source->contents().parsedRun();
        QCOMPARE(trial.details().ownName, "tune/trial-0");
        QCOMPARE(trial.details().config->dump(), "{\"opt\":\"b\",\"depth\":3}");
        QCOMPARE(trial.metrics.snapshot().front()->better, Better::Higher);
        QVERIFY(!trial.details().outcome);

        writer.run("INSERT INTO trial_intermediate_values VALUES (1, 1, NULL, 'INF_NEG'), (2, 0, NULL, 'NAN');"
                   "INSERT INTO trial_values VALUES (1, 0, 0.75, 'FINITE');"
                   "UPDATE trials SET state = iif(number, 'PRUNED', 'COMPLETE')");
        QCOMPARE(reread(*source), "value 0:0.5 1:-Infinity | value 0:NaN");
        QCOMPARE(trial.details().finalValues.at(0), (std::pair<std::string, double>("value", 0.75)));
        QCOMPARE(trial.details().outcome, Outcome::Finished);
        QCOMPARE(source->contents().parsedRuns.back().details().outcome, Outcome::Stopped);

        writer.run("DELETE FROM trials WHERE trial_id = 1");
        QCOMPARE(reread(*source), "value 0:NaN");
    }
};

STEPWATCH_TEST(SwanlabAndOptunaTest)
#include "swanlab_and_optuna_test.moc"
