#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <map>

using namespace stepwatch::testing;

class ExplainTest : public QObject {
    Q_OBJECT

private slots:
    void countsWhereEachNumberWent_data();
    void countsWhereEachNumberWent();
    void saysItInWords();
    void supersededValuesAreExportedAndReadBack();
    void obeysTheChosenStepAndSplit();
    void refusesANameThatNoSourceHas();
    void anAliasJoinsNamesEverywhere();
};

namespace {

using FilesByName = std::map<std::string, std::string>;

CommandResult askAbout(const ScratchFolder& folder, std::vector<std::string> words)
{
    words.insert(words.begin() + 1, folder.path());
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
}

nlohmann::ordered_json listedRuns(const ScratchFolder& folder, std::vector<std::string> options)
{
    options.insert(options.begin(), {"ls", "--json"});
    return nlohmann::ordered_json::parse(askAbout(folder, options).output).at("runs");
}

std::string launchOf(int number, const std::string& stepsAndLosses, const std::string& header = {})
{
    std::string text =
        R"({"format": "stepwatch.journal", "version": 1, "launch": )" + std::to_string(number) + header + "}\n";
    for (const QString& item : QString::fromStdString(stepsAndLosses).split(' '))
        text += QString("{\"step\": %1, \"metrics\": {\"loss\": %2}}\n")
                    .arg(item.section(':', 0, 0), item.section(':', 1))
                    .toStdString();
    return text;
}

} // namespace

void ExplainTest::countsWhereEachNumberWent_data()
{
    QTest::addColumn<FilesByName>("files");
    QTest::addColumn<QString>("ledgers");
    const auto row = [](const char* name, const FilesByName& files, const QString& ledgers) {
        QTest::newRow(name) << files << ledgers;
    };
    const std::string first = ".stepwatch/launch-1.jsonl";
    const std::string second = ".stepwatch/launch-2.jsonl";
    row("one file", {{first, launchOf(1, "1:9 2:8 3:7 4:6 4:5 4:5 3:2 4:1")}},
        "numbers=8 on_curves=4 abandoned=2 superseded=1 repeated=1");
    row("a later launch abandons an earlier one's points",
        {{first, launchOf(1, "1:9 2:8 3:7")}, {second, launchOf(2, "2:4 3:3", R"(, "resume_step": 1)")}},
        "numbers=3 on_curves=1 abandoned=2; numbers=2 on_curves=2");
    row("or supersedes its last", {{first, launchOf(1, "1:9 2:8")}, {second, launchOf(2, "2:4 3:3")}},
        "numbers=2 on_curves=1 superseded=1; numbers=2 on_curves=2");
    row("a lesser source repeats, differs and goes further",
        {{first, launchOf(1, "1:9 2:8 3:7 4:6")}, {"log.csv", "step,loss\n1,9\n2,8\n3,7\n4,6.5\n5,5\n"}},
        "numbers=4 on_curves=4; numbers=5 on_curves=1 repeated=3 unused=1");
    row("final values", {{first, launchOf(1, "1:9")}, {"metrics.json", R"({"loss": 9, "bleu": 30})"}},
        "numbers=1 on_curves=1; numbers=2 final=2");
}

void ExplainTest::countsWhereEachNumberWent()
{
    QFETCH(FilesByName, files);
    const ScratchFolder folder;
    for (const auto& [name, text] : files)
        folder.write(name, text);
    const auto runs = listedRuns(folder, {"--explain"});
    QStringList ledgers;
    for (const auto& source : runs.at(0).at("sources")) {
        QCOMPARE(source.at("read").size(), 7U);
        QStringList counts;
        for (const auto& count : source.at("read").items()) {
            if (count.value() != 0)
                counts << QString::fromStdString(count.key() + "=" + count.value().dump());
        }
        ledgers << counts.join(' ');
    }
    QTEST(ledgers.join("; "), "ledgers");
}

void ExplainTest::saysItInWords()
{
    const ScratchFolder folder;
    folder.write("log.csv", "step,loss\n1,9\n2,8\n3,7\n3,6\n");
    const QString text = QString::fromStdString(askAbout(folder, {"ls", "--explain"}).output);
    QVERIFY2(text.contains("log.csv, read as csv\n  The step is the column 'step'"), qPrintable(text));
    QVERIFY2(text.contains("\n  4 numbers: 3 on curves, 1 superseded\n"), qPrintable(text));
}

void ExplainTest::supersededValuesAreExportedAndReadBack()
{
    const ScratchFolder folder;
    folder.write(".stepwatch/launch-1.jsonl", launchOf(1, "1:11 2:10 3:9 3:8 3:7 4:6 4:5 5:2"));
    const std::string exported = askAbout(folder, {"export", "--abandoned"}).output;
    QCOMPARE(nlohmann::json::parse(exported)["runs"][0]["metrics"]["loss"]["abandoned"].dump().c_str(),
             R"([{"step":[3,4],"superseded":true,"value":[9.0,6.0]},{"step":[3],"superseded":true,"value":[8.0]}])");
    QVERIFY(askAbout(folder, {"export", "--abandoned", "--layout", "csv"}).output.find("3,true,8") !=
            std::string::npos);
    QCOMPARE(askAbout(folder, {"export"}).errors.c_str(), "");

    const ScratchFolder copy;
    copy.write("export.json", exported);
    const auto read = listedRuns(copy, {"--explain"})[0]["sources"][0]["read"];
    QVERIFY(read["on_curves"] == 5 && read["superseded"] == 3 && read["abandoned"] == 0);
}

void ExplainTest::obeysTheChosenStepAndSplit()
{
    const ScratchFolder folder;
    folder.write("log.csv", "step,tokens,width,loss\n1,100,64,9\n2,200,64,8\n3,100,128,7\n4,200,128,6\n");
    QVERIFY(listedRuns(folder, {}).size() == 1);
    const auto runs = listedRuns(folder, {"--step-from", "tokens", "--split-by", "width"});
    QVERIFY(runs.size() == 2 && runs[1]["last_step"] == 200 && runs[1]["metrics"]["loss"]["last"] == 6);
    QVERIFY(listedRuns(folder, {"--step-from", "position"})[0]["last_step"] == 3);
}

void ExplainTest::refusesANameThatNoSourceHas()
{
    const ScratchFolder folder;
    folder.write("log.csv", "step,tokens,loss\n1,100,9\n2,200,8\n");
    const CommandResult result = askAbout(folder, {"ls", "--step-from", "token"});
    QCOMPARE(result.status, 1);
    QVERIFY2(QString::fromStdString(result.errors).contains(QRegularExpression("no source offers 'token'.*tokens")),
             result.errors.c_str());
    std::filesystem::last_write_time(folder.path("log.csv"),
                                     std::filesystem::file_time_type::clock::now() - std::chrono::hours(48));
    const CommandResult watched = askAbout(folder, {"watch", "--until-ended", "--split-by", "widht"});
    QVERIFY2(watched.status == 1 && watched.errors.find("--split-by: no source offers 'widht'") != std::string::npos,
             watched.errors.c_str());
}

void ExplainTest::anAliasJoinsNamesEverywhere()
{
    const ScratchFolder folder;
    folder.write("a/log.csv", "step,lm loss\n1,9\n2,3\n");
    folder.write("b/log.csv", "step,train/loss\n1,9\n2,2\n");
    folder.write("c/log.csv", "step,loss,lm loss\n1,9,9\n2,4,1\n");
    const std::string alias = "--alias=loss=lm loss|train/loss";
    const auto runs = listedRuns(folder, {alias, "--derive", "twice=2*loss", "--where", "loss < 3.5"});
    QVERIFY(runs.size() == 2 && runs[0]["metrics"]["twice"]["last"] == 6 && !runs[0]["metrics"].contains("lm loss"));
    QVERIFY(listedRuns(folder, {alias})[2]["metrics"]["loss"]["last"] == 4);
    QVERIFY(
        askAbout(folder, {"export", alias, "-m", "loss", "--run", "b", "--layout", "csv"}).output.ends_with("2,2.0\n"));
    QVERIFY(askAbout(folder, {"ls", "--alias", "x=lm_loss"}).errors.find("--alias x: ") != std::string::npos);
    QCOMPARE(askAbout(folder, {"ls", "--alias", "loss"}).status, 2);
}

STEPWATCH_TEST(ExplainTest)
#include "explain_test.moc"
