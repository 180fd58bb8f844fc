#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/runs/library.h"
#include "tests/formats/followed_file.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/database_writer.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <map>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

using FileTree = std::map<std::string, std::string>;

const std::string eventFile = "events.out.tfevents.1.host";

std::string withByteFlipped(std::string bytes, std::size_t at)
{
    bytes[at] ^= 0x40;
    return bytes;
}

void streamRow(const char* behaviour, const std::string& name, const std::string& bytes, const char* points,
               const char* problem = "")
{
    QTest::newRow(behaviour) << name << bytes << QString(points) << QString(problem);
}

void addEventRows()
{
    using namespace tfevents;
    const auto row = [](const char* behaviour, const std::string& bytes, const char* points, const char* problem = "") {
        streamRow(behaviour, eventFile, opening() + bytes, points, problem);
    };
    const auto value = [](Step step, const std::string& fields) { return record(eventAt(step, summary("a", fields))); };
    const std::string one = scalar(1, "a", 1);
    const std::string two = scalar(2, "a", 2);
    const std::string three = scalar(3, "a", 3);
    row("simple values at any step", scalar(-1, "a", 1) + scalar(0, "a", 0.5) + scalar(1LL << 40, "a", NAN),
        "a -1:1 0:0.5 1099511627776:NaN");
    row("two values in one event",
        record(eventAt(1, proto::bytes(5, proto::bytes(1, proto::bytes(1, "a") + proto::real(2, 1.F)) +
                                              proto::bytes(1, proto::bytes(1, "b") + proto::real(2, 2.F))))),
        "a 1:1; b 1:2");
    row("another field of a float's size is no scalar", value(1, proto::real(3, 1.F)) + two, "a 2:2");
    row("packed tensors",
        value(1, plugin("scalars") + tensor(1, 5, rawBytes(0.5F))) + value(2, tensor(2, 6, rawBytes(0.1))),
        "a 1:0.5 2:0.1");
    row("a raw tensor", value(1, plugin("scalars") + tensor(1, 4, rawBytes(2.F))), "a 1:2");
    row("another plugin's tensor is no scalar", value(1, plugin("histograms") + tensor(1, 4, rawBytes(2.F))), "");
    row("an image full of zeros", value(0, proto::bytes(4, std::string(40, '\0'))) + one, "a 1:1");
    row("Lightning's placeholder", scalar(0, "hp_metric", -1) + one, "a 1:1");
    row("a purge voids every tag", one + two + scalar(2, "b", 5) + record(eventAt(2, start())),
        "a 1:1 (2:2); b  (2:5)");
    row("a START with no step is no purge", one + record(eventAt(0, start())), "a 1:1");
    row("a damaged event", one + withByteFlipped(two, 20) + three, "a 1:1 3:3", "byte 79: a record fails its checksum");
    row("a damaged event length", one + withByteFlipped(two, 1) + three, "a 1:1 3:3", "byte 79: a record's length");
    row("a torn event", one + two.substr(0, 20) + three, "a 1:1 3:3", "byte 79");
    row("a record that is no event", one + record("\x0F") + three, "a 1:1 3:3", "not an event");
    row("an unfinished event", one + two.substr(0, 30), "a 1:1");
    row("zeros after an event", one + std::string(40, '\0'), "a 1:1");
    row("zeros within an event", one + two.substr(0, 20) + std::string(40, '\0'), "a 1:1");
    streamRow("events under another name", "copy", opening() + one, "a 1:1");
}

std::string wandbLoss(Step step, int loss)
{
    return wandb::history(step, wandb::item({"loss"}, std::to_string(loss)));
}

void addWandbRows()
{
    using namespace wandb;
    const auto row = [](const char* behaviour, const std::string& bytes, const char* points, const char* problem = "") {
        streamRow(behaviour, "run-a.wandb", bytes, points, problem);
    };
    row("rows from step 0", file({wandbLoss(0, 3), wandbLoss(1, 2)}), "loss 0:3 1:2");
    row("a key or its parts",
        file({history(1, item({"a", "b"}, "1") + proto::bytes(1, proto::bytes(1, "c") + proto::bytes(16, "2")))}),
        "a.b 1:1; c 1:2");
    row("W&B's axes",
        file({history(0,
                      item({"_step"}, "7") + item({"_runtime"}, "1") + item({"_timestamp"}, "9") + item({"a"}, "1"))}),
        "a 7:1");
    row("non-finite values, text and media",
        file({history(1, item({"a"}, "NaN") + item({"b"}, "\"-Infinity\"") + item({"c"}, "\"x\"") +
                             item({"image", "width"}, "8") + item({"image", "_type"}, "\"image-file\""))}),
        "a 1:NaN; b 1:-Infinity");
    row("a dictionary as one item",
        file({history(1, item({"a"}, "{\"b\": {\"c\": 2}, \"d\": {\"_type\": \"x\", \"width\": 8}}"))}), "a.b.c 1:2",
        "not shown: 1 'x' value");
    row("a summary adds no point", file({wandbLoss(1, 3), proto::bytes(3, item({"loss"}, "9"))}), "loss 1:3");
    row("a later version", withByteFlipped(file({wandbLoss(1, 3)}), 6), "", "version 0");
    row("zeros after a fragment", file({wandbLoss(1, 3)}) + std::string(30, '\0'), "loss 1:3");
}

/// Each run as `name (own name, state) config: metric step=value ...`, then each problem.
QString describeTree(const ScratchFolder& folder)
{
    const std::vector paths{folder.path()};
    const LoadedRuns loaded = loadRuns(paths);
    std::vector<std::string> lines;
    for (const RunPtr& run : loaded.runs) {
        static constexpr std::array outcomes{"finished", "crashed", "stopped"};
        const std::optional<Outcome> outcome = run->details->outcome;
        std::string line = run->folder.substr(folder.path().size()) + " (" + run->details->ownName + ", " +
                           (outcome ? outcomes.at(static_cast<std::size_t>(*outcome)) : "open") + ") " +
                           jsonText(run->config(), JsonDialect::Strict) + ":";
        for (const MetricPtr& metric : run->metrics) {
            line += " " + metric->name;
            for (std::size_t i = 0; i < metric->points.size(); ++i)
                line += " " + std::to_string(metric->points.step(i)) + "=" + shortNumber(metric->points.value(i));
        }
        lines.push_back(line);
    }
    for (const Problem& problem : loaded.problems)
        lines.push_back(problem.message);
    return QString::fromStdString(joined(lines, "; ")).replace('"', '\'');
}

void createMlflowRuns(DatabaseWriter& writer)
{
    writer.run("CREATE TABLE runs(run_uuid, name, status, lifecycle_stage); CREATE TABLE params(key, value, run_uuid);"
               "CREATE TABLE metrics(key, value, timestamp, step, is_nan, run_uuid);"
               "INSERT INTO runs VALUES ('1', 'first', 'RUNNING', 'active'), ('2', 'second', 'FAILED', 'active');"
               "INSERT INTO params VALUES ('lr', '0.1', '1');"
               "INSERT INTO metrics VALUES ('a', 0, 20, 2, 1, '1'), ('a', 3, 10, 1, 0, '1'),"
               "('b', -1.7976931348623157e308, 10, 1, 0, '2')");
}

FileTree filesIn(const ScratchFolder& folder)
{
    FileTree files;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
        files[entry.path().filename()] = folder.read(entry.path().filename().string());
    return files;
}

} // namespace

class TrackersTest : public QObject {
    Q_OBJECT

private slots:
    void readsHoweverTheBytesAreCut_data();
    void readsHoweverTheBytesAreCut();
    void joinsFragmentsAcrossBlocks();
    void readsOnFromTheBlockAfterDamage();
    void readsEventsThatFillZerosLater();
    void readsPastHonestZerosInAFileThatEndsInZeros();
    void makesRunsOfFolders_data();
    void makesRunsOfFolders();
    void followsADatabase_data();
    void followsADatabase();
    void writesNothingBesideADatabase_data();
    void writesNothingBesideADatabase();
    void convertsYaml_data();
    void convertsYaml();
};

void TrackersTest::readsHoweverTheBytesAreCut_data()
{
    QTest::addColumn<std::string>("name");
    QTest::addColumn<std::string>("bytes");
    QTest::addColumn<QString>("points");
    QTest::addColumn<QString>("problem");
    addEventRows();
    addWandbRows();
    streamRow("MLflow's metric file", "metrics/a/b", "1767607200000 3.25 10\n1767607201000 nan 20 set digest\n",
              "a/b 10:3.25 20:NaN");
}

void TrackersTest::readsHoweverTheBytesAreCut()
{
    QFETCH(std::string, name);
    QFETCH(std::string, bytes);
    QFETCH(QString, points);
    QFETCH(QString, problem);

    FollowedFile file(name, bytes);
    QCOMPARE(file.read(), points);
    QVERIFY2(problem.isEmpty() ? file.problems().isEmpty() : file.problems().contains(problem),
             qPrintable(file.problems()));
    QCOMPARE(cuttingFault(name, bytes), "");
}

void TrackersTest::joinsFragmentsAcrossBlocks()
{
    using namespace wandb;
    // The second record starts at each place near the end of a block, and runs through the next two.
    for (std::size_t padding = blockBytes - 36; padding < blockBytes - 16; ++padding) {
        const std::string bytes =
            file({proto::bytes(13, std::string(padding, 'x')),
                  history(1, item({"text"}, std::string(blockBytes + 9, 'x')) + item({"loss"}, "3")), wandbLoss(2, 2)});
        QCOMPARE(FollowedFile("run-a.wandb", bytes).read(), "loss 1:3 2:2");
        FollowedFile growing("run-a.wandb", bytes.substr(0, blockBytes - 12));
        for (std::size_t at = blockBytes - 12; at < blockBytes + 12; ++at) {
            QCOMPARE(growing.read(), "");
            growing.append(bytes.substr(at, 1));
        }
        growing.append(bytes.substr(blockBytes + 12));
        QCOMPARE(growing.read(), "loss 1:3 2:2");
        QCOMPARE(growing.problems(), "");
    }
}

void TrackersTest::readsOnFromTheBlockAfterDamage()
{
    using namespace wandb;
    const std::string bytes =
        file({wandbLoss(1, 3), history(2, item({"text"}, std::string(blockBytes, 'x')) + item({"loss"}, "9")),
              wandbLoss(3, 1)});
    FollowedFile damaged("run-a.wandb", withByteFlipped(bytes, 1000));
    QCOMPARE(damaged.read(), "loss 1:3 3:1");
    QVERIFY(damaged.problems().contains("checksum"));
}

void TrackersTest::readsEventsThatFillZerosLater()
{
    using namespace tfevents;
    const std::string first = opening() + scalar(1, "a", 1);
    const std::string second = scalar(2, "a", 2);
    for (const std::string& rest : {std::string(), scalar(3, "a", 3)}) {
        FollowedFile file(eventFile, first + std::string(second.size(), '\0') + rest);
        QCOMPARE(file.read(), rest.empty() ? "a 1:1" : "a 1:1 3:3");
        file.rewrite(first + second + rest);
        QCOMPARE(file.read(), rest.empty() ? "a 1:1 2:2" : "a 1:1 2:2 3:3");
        QCOMPARE(file.problems(), "");
    }
}

void TrackersTest::readsPastHonestZerosInAFileThatEndsInZeros()
{
    using namespace tfevents;
    const std::string image = record(eventAt(1, summary("b", proto::bytes(4, std::string(300'000, '\0')))));
    QCOMPARE(FollowedFile(eventFile, opening() + image + scalar(1, "a", 1) + std::string(99, '\0')).read(), "a 1:1");
}

void TrackersTest::makesRunsOfFolders_data()
{
    QTest::addColumn<FileTree>("files");
    QTest::addColumn<QString>("runs");
    const auto row = [](const char* behaviour, const FileTree& files, const char* runs) {
        QTest::newRow(behaviour) << files << QString(runs);
    };
    {
        using namespace tfevents;
        const std::string first = opening() + scalar(1, "a", 1) + scalar(2, "a", 9) + scalar(2, "b", 9);
        row("event files go in numeric order",
            {{"r/tfevents.9", first}, {"r/tfevents.10", opening() + scalar(2, "a", 2)}},
            "/r (, open) {}: a 1=1 2=2 b 2=9");
        row("a purge reaches earlier files",
            {{"r/tfevents.1", first}, {"r/tfevents.2", opening() + record(eventAt(2, start())) + scalar(3, "a", 3)}},
            "/r (, open) {}: a 1=1 3=3 b");
        row("torch's purge of everything",
            {{"r/tfevents.1", first},
             {"r/tfevents.2", opening() + opening() + record(eventAt(0, start())) + scalar(3, "a", 3)}},
            "/r (, open) {}: a 3=3 b");
        const std::string settings = setting("lr", proto::real(2, 0.5)) + setting("n", proto::real(2, 4.0)) +
                                     setting("opt", proto::bytes(3, "sgd")) + setting("amp", proto::integer(4, 1));
        row("hyperparameters", {{"r/tfevents.1", record(eventAt(0, hyperparameters(settings))) + scalar(1, "a", 1)}},
            "/r (, open) {'lr': 0.5, 'n': 4, 'opt': 'sgd', 'amp': true}: a 1=1");
    }
    using namespace wandb;
    const std::string launch = "r/wandb/offline-run-20260105_100000-id/run-id.wandb";
    const std::string update = proto::bytes(5, item({"lr"}, "2") + proto::bytes(2, proto::bytes(1, "old")));
    row("W&B's name, config and exit",
        {{launch, file({run("id", "calm-sea", item({"lr"}, "1") + item({"old"}, "1") + item({"_wandb"}, "{}")), update,
                        wandbLoss(1, 3), exitWith(0)})}},
        "/r (calm-sea, finished) {'lr': 2}: loss 1=3");
    row("a failure", {{launch, file({run("id", ""), wandbLoss(1, 3), exitWith(1)})}}, "/r (id, crashed) {}: loss 1=3");
    row("Ctrl-C", {{launch, file({run("id", ""), wandbLoss(1, 3), exitWith(255)})}}, "/r (id, stopped) {}: loss 1=3");
    row("two launches of one id",
        {{launch, file({run("id", ""), wandbLoss(1, 3), wandbLoss(2, 9), exitWith(1)})},
         {"r/wandb/offline-run-20260105_110000-id/run-id.wandb", file({run("id", ""), wandbLoss(2, 2)})}},
        "/r (id, open) {}: loss 1=3 2=2");
    row("wandb/ beside a run",
        {{launch, file({run("id", ""), wandbLoss(1, 3)})}, {"r/metrics.csv", "step,loss,acc\n1,9,1\n"}},
        "/r (id, open) {}: acc 1=1 loss 1=3");
    row("a project's wandb/",
        {{"wandb/run-1_1-a/run-a.wandb", file({run("a", ""), wandbLoss(1, 3)})},
         {"wandb/run-1_1-a/files/output.log", "step: 1 | echo: 3\nstep: 2 | echo: 2\n"},
         {"wandb/run-1_2-b/run-b.wandb", file({run("b", ""), wandbLoss(1, 4)})}},
        "/wandb/run-1_1-a (a, open) {}: loss 1=3; /wandb/run-1_2-b (b, open) {}: loss 1=4");
    row("MLflow's files",
        {{"0/meta.yaml", "experiment_id: '0'\nname: Default\n"},
         {"0/a/meta.yaml", "lifecycle_stage: active\nrun_id: a\nrun_name: owl\nstatus: 4\n"},
         {"0/a/metrics/train/loss", "10 5\n20 3 1\n30 2 2 set digest\n40 1 3"},
         {"0/a/params/lr", "0.1"},
         {"0/b/meta.yaml", "lifecycle_stage: deleted\nrun_id: b\n"},
         {"0/b/metrics/loss", "10 5 1\n"}},
        "/0/a (owl, crashed) {'lr': '0.1'}: train/loss 0=5 1=3 2=2; line 4: the last line has no line end, so its '3' "
        "may be cut short; it is held back until the file has been still for 30 s");
    row("an older MLflow's name, and a bad line",
        {{"a/meta.yaml", "name: ''\nrun_id: a\nstatus: 3\n"},
         {"a/tags/mlflow.runName", "owl"},
         {"a/metrics/loss", "10 x 1\n20 3 2\n"}},
        "/a (owl, finished) {}: loss 2=3; line 1: expected a time, a value and a step, but found '10 x 1'");
}

void TrackersTest::makesRunsOfFolders()
{
    QFETCH(FileTree, files);
    QFETCH(QString, runs);

    const ScratchFolder folder;
    for (const auto& [name, bytes] : files)
        folder.write(name, bytes);
    QCOMPARE(describeTree(folder), runs);
}

void TrackersTest::followsADatabase_data()
{
    QTest::addColumn<std::string>("journalMode");
    QTest::newRow("a rollback journal") << std::string("DELETE");
    QTest::newRow("a write-ahead log") << std::string("WAL");
}

void TrackersTest::followsADatabase()
{
    QFETCH(std::string, journalMode);

    const ScratchFolder folder;
    DatabaseWriter writer(folder.path("mlflow.db"), journalMode);
    createMlflowRuns(writer);
    Candidate candidate(Storage::local(), folder.path(), "mlflow.db", false);
    const auto source = recognise(candidate).source;
    QVERIFY(source);
    auto modified = std::filesystem::file_time_type::clock::now();
    const auto pointsAfter = [&](const std::string& sql) {
        writer.run(sql);
        // Two writes within one tick of the file system's clock may look like one.
        std::filesystem::last_write_time(folder.path("mlflow.db"), modified += std::chrono::seconds(1));
        source->read({Storage::local()});
        return describePoints(source->contents()) +
               QString::fromStdString(source->readError().value_or(Error()).message);
    };
    QCOMPARE(pointsAfter(""), "a 1:3 2:NaN | b 1:-Infinity");
    QCOMPARE(pointsAfter("BEGIN; INSERT INTO metrics VALUES ('b', 2, 30, 2, 0, '2')"), "a 1:3 2:NaN | b 1:-Infinity");
    QCOMPARE(pointsAfter("COMMIT"), "a 1:3 2:NaN | b 1:-Infinity 2:2");
    QCOMPARE(pointsAfter("UPDATE runs SET lifecycle_stage = 'deleted' WHERE run_uuid = '2'"), "a 1:3 2:NaN");
    QCOMPARE(pointsAfter("DELETE FROM runs WHERE run_uuid = '2'; DELETE FROM metrics WHERE run_uuid = '2';"
                         "INSERT INTO metrics VALUES ('a', 1, 40, 3, 0, '1')"),
             "a 1:3 2:NaN 3:1");
    pointsAfter("WITH RECURSIVE n(i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM n WHERE i < 9000) "
                "INSERT INTO metrics SELECT 'a', 1, 50, i, 0, '1' FROM n");
    QCOMPARE(source->contents().parsedRun().metrics.snapshot().front()->points.size(), 9000U);
}

void TrackersTest::writesNothingBesideADatabase_data()
{
    QTest::addColumn<std::string>("journalMode");
    QTest::addColumn<QStringList>("suffixes");
    QTest::newRow("a plain database") << std::string("DELETE") << QStringList{""};
    QTest::newRow("a closed one in WAL mode") << std::string("WAL") << QStringList{""};
    QTest::newRow("one whose writer died") << std::string("WAL") << QStringList{"", "-wal", "-shm"};
    QTest::newRow("a copy without the index") << std::string("WAL") << QStringList{"", "-wal"};
}

void TrackersTest::writesNothingBesideADatabase()
{
    QFETCH(std::string, journalMode);
    QFETCH(QStringList, suffixes);

    const ScratchFolder original;
    std::optional<DatabaseWriter> writer(std::in_place, original.path("mlflow.db"), journalMode);
    createMlflowRuns(*writer);
    if (!suffixes.contains("-wal"))
        writer.reset();
    const ScratchFolder copy;
    for (const QString& suffix : suffixes)
        copy.write("mlflow.db" + suffix.toStdString(), original.read("mlflow.db" + suffix.toStdString()));

    const FileTree before = filesIn(copy);
    QCOMPARE(describeTree(copy), " (first, open) {'lr': '0.1'}: a 1=3 2=NaN;  (second, crashed) {}: b 1=-inf");
    QVERIFY(filesIn(copy) == before);
}

void TrackersTest::convertsYaml_data()
{
    QTest::addColumn<QString>("yaml");
    QTest::addColumn<QString>("outcome");
    const auto row = [](const char* behaviour, const char* yaml, const char* outcome) {
        QTest::newRow(behaviour) << QString(yaml) << QString(outcome);
    };
    row("scalars keep their types", "[1, 3e-4, True, ~, '2', !!str 3, -.inf, nan]",
        "[1, 0.0003, true, null, '2', '3', -Infinity, 'nan']");
    row("keys keep their order, and the last value", "b: 1\na: 2\nb: 3\n", "{'b': 3, 'a': 2}");
    row("Python's tags are ignored", "a: !!python/tuple [1]\n", "{'a': [1]}");
    row("own keys beat merged ones", "- &x {a: 1, b: 1}\n- {a: 2, <<: *x}\n", "[{'a': 1, 'b': 1}, {'a': 2, 'b': 1}]");
    row("the first of several merges wins", "<<: [{a: 1}, {a: 2, b: 2}]\n", "{'a': 1, 'b': 2}");
    row("an alias of itself", "&x [*x]", "line 1, column 1: nested more than 128 deep, which is the limit");
    row("an error has its place", "a: 1\nb: c: d\n", "line 2, column 5: illegal map value");
}

void TrackersTest::convertsYaml()
{
    QFETCH(QString, yaml);
    QFETCH(QString, outcome);

    const auto value = parseYaml(yaml.toStdString());
    const std::string text = value ? jsonText(*value, JsonDialect::Python) : value.error().message;
    QCOMPARE(QString::fromStdString(text).replace('"', '\''), outcome);
}

STEPWATCH_TEST(TrackersTest)
#include "trackers_test.moc"
