#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace stepwatch::testing;

namespace {

const std::string taughtPattern = R"(@(?P<step>\d+) <L~(?P<loss>[^>]+))";
const std::string untaughtLog = "@1 <L~4.5>\n@2 <L~3.5>\n@3 <L~2.5>\n@4 <L~1.5>\n";

CommandResult stepwatchWith(const std::vector<std::string>& arguments, std::string_view input = {})
{
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", arguments, input);
}

QJsonDocument outputOf(const CommandResult& result)
{
    return QJsonDocument::fromJson(QByteArray::fromStdString(result.output));
}

} // namespace

class UnrecognisedFilesTest : public QObject {
    Q_OBJECT

private slots:

    void anUnknownLogIsNamedAndCanBeTaught()
    {
        const ScratchFolder folder;
        folder.write("a/train.log", untaughtLog);
        const CommandResult untaught = stepwatchWith({"ls", folder.path()});
        QCOMPARE(untaught.status, 1);
        QVERIFY2(untaught.errors.find("a/train.log: no metrics found, though lines such as '@1 <L~4.5>' recur") !=
                     std::string::npos,
                 untaught.errors.c_str());
        const CommandResult taught = stepwatchWith({"ls", folder.path(), "--json", "--pattern", taughtPattern});
        QCOMPARE(taught.errors, "");
        QCOMPARE(outputOf(taught)["runs"][0]["metrics"]["loss"]["last"], 1.5);
        QCOMPARE(outputOf(taught)["runs"][0]["step_is"], "the number after 'step', which counts through the whole run");
    }

    void aBadPatternIsWrongUsage()
    {
        const CommandResult result = stepwatchWith({"export", ".", "--pattern", "a (?P<b>c"});
        QCOMPARE(result.status, 2);
        QVERIFY2(result.errors.starts_with("--pattern: column 3: missing )"), result.errors.c_str());
    }

    void recordTakesMoreLinesOnlyWhenAsked()
    {
        const ScratchFolder folder;
        stepwatchWith({"record", folder.path("a"), "--pattern", taughtPattern}, untaughtLog + "Epoch 9 | acc 0.5\n");
        const QJsonValue metrics = outputOf(stepwatchWith({"ls", folder.path("a"), "--json"}))["runs"][0]["metrics"];
        QCOMPARE(metrics.toObject().keys(), QStringList{"loss"});
        QCOMPARE(metrics["loss"]["points"], 4);
    }

    void checkReportsARunThatClosedShort()
    {
        const ScratchFolder folder;
        folder.write("step0/config.json", R"({"trainer": {"max_duration": {"value": 100, "unit": "steps"}}})");
        for (const char* name : {"metrics_step8.json", "metrics_step9.json", "metrics.json"})
            folder.write(name, R"({"loss": 3})");
        const CommandResult result = stepwatchWith({"check", folder.path(), "--json"});
        QCOMPARE(result.status, 3);
        QCOMPARE(outputOf(result)["incidents"][0]["kind"], "unfinished");
        QCOMPARE(outputOf(result)["incidents"][0]["detail"], "it closed after step 9 of 100");
    }

    void theJsonNamesWhatWasNotLoaded()
    {
        const ScratchFolder folder;
        folder.write("good/log.csv", "step,loss\n1,3\n2,#DIV/0!\n");
        folder.write("bad/trainer_state.json", "{\"log_history\": [");
        for (std::vector<std::string> words :
             {std::vector<std::string>{"export"}, {"check", "--json"}, {"rank", "-m", "loss", "--json"}}) {
            words.push_back(folder.path());
            const CommandResult result = stepwatchWith(words);
            QCOMPARE(result.status, 0);
            const QJsonArray notLoaded = outputOf(result)["not_loaded"].toArray();
            QCOMPARE(notLoaded.size(), 1);
            QCOMPARE(notLoaded[0]["path"].toString().toStdString(), folder.path("bad/trainer_state.json"));
        }
    }
};

STEPWATCH_TEST(UnrecognisedFilesTest)
#include "unrecognised_files_test.moc"
