#include "stepwatch/control/policy_json.h"
#include "stepwatch/record/json_logger.h"
#include "stepwatch/record/metric_logger.h"
#include "stepwatch/record/recorder.h"
#include "tests/record/record_fixtures.h"

#include <sstream>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

Number numberIn(const Json& value)
{
    return value.is_number_integer() ? Number(value.get<std::int64_t>()) : Number(value.get<double>());
}

struct KeepingSink : Sink {
    void log(const Metrics& metrics, Step step) override
    {
        Json values = Json::object();
        for (const auto& [name, number] : metrics)
            values[name] = number.value();
        logged.push_back({{"step", step}, {"metrics", values}});
    }

    bool hasConfig() const override { return !config.is_null(); }

    void setConfig(const Json& given) override { config = given; }

    std::string takeLogged() { return std::exchange(logged, Json::array()).dump(); }

    Json logged = Json::array();
    Json config;
};

MetricSaver saverIn(const ScratchFolder& folder, MetricSaverOptions options)
{
    options.rank = 0;
    return MetricSaver::create(folder.path(), std::move(options)).value();
}

template <typename T>
std::string refusal(const Result<T>& result)
{
    return result ? "accepted" : result.error().message;
}

} // namespace

class SaversTest : public QObject {
    Q_OBJECT

private slots:

    void metricSaverMatchesUpstream_data() { addUpstreamRows("metric_saver"); }

    void metricSaverMatchesUpstream()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        const ScratchFolder folder;
        MetricSaver saver = saverIn(folder, {.policy = withFields({}, given["options"]).value()});
        for (const Json& line : given["input"]) {
            const Json row = parseJson(line.get<std::string>()).value();
            Metrics metrics;
            for (const auto& item : row.items()) {
                if (item.key() != "step")
                    metrics.emplace_back(item.key(), numberIn(item.value()));
            }
            QVERIFY(saver.log(row["step"], metrics));
        }
        QVERIFY(saver.close());
        COMPARE_TEXT(savedFiles(folder), listing(given["files"]));
    }

    void configSaverMatchesUpstream_data() { addUpstreamRows("config_saver"); }

    void configSaverMatchesUpstream()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        const Json& named = given["options"];
        int warnings = 0;
        ConfigSaverOptions options{.fileName = named.value("fname", "config.json"),
                                   .dataPathsFileName = named.value("data_paths_fname", ""),
                                   .rank = 0,
                                   .onWarning = [&](const std::string&) { ++warnings; }};
        if (named.contains("save_data_paths"))
            options.saveDataPaths = named["save_data_paths"].get<bool>();
        ConfigSaver saver = ConfigSaver::create(options).value();
        if (!given["config"].is_null())
            QVERIFY(saver.setConfig(given["config"]));
        if (!given["data_paths"].is_null())
            saver.setDataPaths(given["data_paths"]);
        const ScratchFolder folder;
        QVERIFY(saver.checkpointSaved(folder.path(textMember(given, "checkpoint"))));
        COMPARE_TEXT(savedFiles(folder), listing(given["files"]));
        QCOMPARE(warnings, given["config"].is_null() || given["data_paths"].is_null() ? 1 : 0);
    }

    void jsonLoggerMatchesUpstream_data() { addUpstreamRows("json_logger"); }

    void jsonLoggerMatchesUpstream()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        const ScratchFolder folder;
        std::optional<JsonLogger> logger(
            JsonLogger::create({"p", "n", folder.path(), given["save_steps"], given["store_eval_samples"]}).value());
        for (const Json& call : given["calls"]) {
            const std::string name = call["call"];
            if (name == "parameters") {
                QVERIFY(logger->setParameters(call["value"]));
            } else if (name == "set") {
                QVERIFY(logger->set(call["key"], call["value"]));
            } else if (name == "step") {
                logger->beginStep(call["value"]);
            } else if (name == "ministep") {
                logger->beginMinistep(call["value"]);
            } else if (name == "metric") {
                QVERIFY(logger->addMetric(call["name"], numberIn(call["value"])));
            } else if (name == "eval_samples") {
                std::vector<EvalSample> samples;
                for (std::size_t i = 0; i < call["texts"].size(); ++i)
                    samples.push_back({call["texts"][i], call["token_ids"][i], call["proposal"][i], call["model"][i],
                                       call["target"][i]});
                logger->addEvalSamples(samples);
            } else {
                COMPARE_TEXT(name, "exit");
                logger.reset();
            }
            COMPARE_TEXT(folder.read("p/n.json"), textMember(call, "file_after"));
        }
    }

    void metricLoggerMatchesUpstream_data() { addUpstreamRows("metric_logger"); }

    void metricLoggerMatchesUpstream()
    {
        QFETCH(std::string, vector);
        const Json given = parseJson(vector).value();
        KeepingSink sink;
        std::ostringstream console;
        MetricLogger logger({given["batch_size"], given["prefix"], given["buffer"], &sink, &console});
        for (const Json& call : given["calls"]) {
            MetricLogger::Record record;
            for (const auto& item : call["log"].items())
                record.emplace(item.key(), item.value().get<double>());
            record.erase("step");
            console.str({});
            logger.log(call["log"]["step"], record);
            COMPARE_TEXT(console.str(), textMember(call, "prints"));
            COMPARE_TEXT(sink.takeLogged(), call["forwards"].dump());
        }
    }

    void aLateStepIsNotSavedUnlessAResumeIsDeclared()
    {
        const ScratchFolder folder;
        MetricSaver saver = saverIn(folder, {.policy = {.saveInterval = 5}});
        QVERIFY(saver.log(10, {{"loss", 1}, {"old", 1}}) && saver.log(5, {{"loss", 2}}));
        QVERIFY(!folder.has(stepFile(5)));
        saver.reset();
        QVERIFY(saver.log(5, {{"loss", 3}}));
        COMPARE_TEXT(folder.read(stepFile(5)), lossOf(3));
    }

    void aNarrowedFilterRemovesMetricsAndDisablingKeepsTheFinalFile()
    {
        const ScratchFolder folder;
        MetricSaver saver = saverIn(folder, {});
        QVERIFY(saver.log(1, {{"lr", 1}, {"loss", 2}}));
        QVERIFY(saver.setPolicy({.metricsToCapture = {{"loss"}}, .enabled = false}));
        QVERIFY(saver.log(2, {{"loss", 9}}) && saver.close());
        COMPARE_TEXT(savedFiles(folder), "metrics.json: " + lossOf(2) + "\n");
    }

    void savesOnCrossingOnlyWhenAsked()
    {
        for (const bool crossing : {false, true}) {
            const ScratchFolder folder;
            MetricSaver saver = saverIn(
                folder, {.policy = {.saveInterval = 100}, .stepFileName = "{step:06d}", .saveOnCrossing = crossing});
            for (const int step : {49, 99, 149, 199})
                QVERIFY(saver.log(step, {{"loss", step}}));
            COMPARE_TEXT(savedFiles(folder), crossing ? "000149: " + lossOf(149) + "\n" : "");
        }
    }

    void aBadOptionIsNamed_data()
    {
        QTest::addColumn<std::string>("message");
        QTest::addColumn<QString>("option");
        const auto metrics = [](MetricSaverOptions options) { return refusal(MetricSaver::create("a", options)); };
        QTest::newRow("interval 0") << metrics({.policy = {.saveInterval = 0}}) << "save_interval";
        QTest::newRow("negative history") << metrics({.policy = {.historyInterval = -1}}) << "history_interval";
        QTest::newRow("unknown field") << metrics({.stepFileName = "{epoch}.json"}) << "step_metrics_fname";
        QTest::newRow("open brace") << metrics({.stepFileName = "{step"}) << "step_metrics_fname";
        QTest::newRow("outside the folder") << metrics({.finalFileName = "../m.json"}) << "final_metrics_fname";
        QTest::newRow("no folder") << refusal(Recorder::open("")) << "save_folder";
        QTest::newRow("a bare pattern") << refusal(withFields({}, {{"metrics_to_capture", "a*"}}))
                                        << "metrics_to_capture";
        QTest::newRow("no config name") << refusal(ConfigSaver::create({.fileName = ""})) << "fname";
        QTest::newRow("binary config") << refusal(ConfigSaver::create()->setConfig({{"a", Json::binary({1})}}))
                                       << "config";
        QTest::newRow("negative save_steps") << refusal(JsonLogger::create({"p", "n", "a", -1})) << "save_steps";
        QTest::newRow("no project") << refusal(JsonLogger::create({"", "n", "a"})) << "project";
    }

    void aBadOptionIsNamed()
    {
        QFETCH(std::string, message);
        QFETCH(QString, option);
        QCOMPARE(QString::fromStdString(message).section(':', 0, 0), option);
    }

    void theConfigGoesToSinksThatHaveNone()
    {
        KeepingSink early;
        KeepingSink late;
        KeepingSink own;
        own.config = 7;
        ConfigSaver saver = ConfigSaver::create().value();
        saver.attach(early);
        saver.attach(own);
        QVERIFY(saver.setConfig({{"lr", 1}}));
        saver.attach(late);
        QVERIFY(early.config["lr"] == 1 && late.config["lr"] == 1 && own.config == 7);
    }

    void jsonLoggerReadsItsVariableLateAndKeepsEarlierRuns()
    {
        const ScratchFolder folder;
        qunsetenv("DISCO_SAVE_PATH");
        VERIFY_CONTAINS(refusal(JsonLogger::create({"p", "n"})), "DISCO_SAVE_PATH");
        qputenv("DISCO_SAVE_PATH", folder.path().c_str());
        for (const int loss : {1, 2, 3}) {
            JsonLogger logger = JsonLogger::create({"p", "n"}).value();
            QVERIFY(logger.set("loss", loss));
            VERIFY_CONTAINS(refusal(logger.addMetric("steps", 1)), "'steps'");
            VERIFY_CONTAINS(refusal(logger.addMetric("ministeps", 1)), "'ministeps'");
        }
        qunsetenv("DISCO_SAVE_PATH");
        COMPARE_TEXT(savedFiles(folder),
                     listing({{"p/n.1.json", lossOf(1)}, {"p/n.2.json", lossOf(2)}, {"p/n.json", lossOf(3)}}));
    }

    void jsonLoggerLeavesAnOpenedFileWhole()
    {
        const ScratchFolder folder;
        JsonLogger logger = JsonLogger::create({"p", "n", folder.path()}).value();
        QVERIFY(logger.set("loss", 1) && logger.save());
        std::filesystem::create_hard_link(logger.path(), folder.path("held"));
        QVERIFY(logger.set("loss", 2) && logger.save());
        COMPARE_TEXT(savedFiles(folder), listing({{"held", lossOf(1)}, {"p/n.json", lossOf(2)}}));
    }

    void metricLoggerDefersAndFlushesOnClose()
    {
        KeepingSink sink;
        std::ostringstream console;
        int asked = 0;
        {
            MetricLogger logger({.sink = &sink, .console = &console});
            logger.log(1, {{"loss", [&] { return ++asked; }}, {"step_time", 0}});
            QCOMPARE(asked, 0);
            logger.log(2, {{"loss", infinity}});
        }
        COMPARE_TEXT(console.str(), "step: 1 | loss: 1 | step_time: 0\nstep: 2 | loss: inf\n");
        QVERIFY(sink.logged[0]["metrics"].contains("loss"));
        QVERIFY(Sink().id() != Sink().id());
    }

    void onlyRankZeroWrites_data()
    {
        QTest::addColumn<QString>("variables");
        QTest::addColumn<bool>("writes");
        QTest::newRow("no launcher") << "" << true;
        QTest::newRow("not distributed") << "RANK=-1" << true;
        QTest::newRow("torchrun") << "RANK=1" << false;
        QTest::newRow("Slurm") << "SLURM_PROCID=2" << false;
        QTest::newRow("Open MPI") << "OMPI_COMM_WORLD_RANK=1" << false;
        QTest::newRow("MPICH") << "PMI_RANK=1" << false;
        QTest::newRow("torchrun under Slurm, first") << "RANK=0 SLURM_PROCID=3" << true;
        QTest::newRow("torchrun under Slurm, second") << "RANK=1 SLURM_PROCID=0" << false;
    }

    void onlyRankZeroWrites()
    {
        QFETCH(QString, variables);
        QFETCH(bool, writes);
        const auto forgetRanks = [] {
            for (const char* name : {"RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"})
                qunsetenv(name);
        };
        forgetRanks();
        for (const QString& variable : variables.split(' ', Qt::SkipEmptyParts))
            qputenv(qPrintable(variable.section('=', 0, 0)), variable.section('=', 1).toUtf8());
        const ScratchFolder folder;
        MetricSaver saver = MetricSaver::create(folder.path("metrics")).value();
        ConfigSaver configSaver = ConfigSaver::create().value();
        forgetRanks();
        QVERIFY(saver.log(1, {{"loss", 1}}) && saver.close());
        QVERIFY(configSaver.setConfig(Json::object()) && configSaver.checkpointSaved(folder.path("config")));
        for (const char* name : {"metrics", "config"})
            QCOMPARE(folder.has(name), writes);
    }
};

STEPWATCH_TEST(SaversTest)
#include "savers_test.moc"
