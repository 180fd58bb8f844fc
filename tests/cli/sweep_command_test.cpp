#include "stepwatch/workspace/workspace.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

#include <QXmlStreamReader>

using namespace stepwatch;
using namespace stepwatch::testing;

class SweepCommandTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase()
    {
        writeRuns(m_folder, "sweep", plantedSweep(1));
        writeRuns(m_folder, "ladder", plantedLadder());
    }

    void ranksGroupsAndKeys()
    {
        const Json answer = Json::parse(run({"rank", m_folder.path("sweep"), "-m", "loss", "--last", "20", "--group-by",
                                             "lr,width", "--importance", "--json"})
                                            .output);
        const Json& best = answer.at("groups").at(0);
        QCOMPARE(best.at("keys").dump(), R"({"optim.lr":0.001,"width":128})");
        QCOMPARE(best.at("runs").dump(), R"(["run-12","run-13","run-14"])");
        QVERIFY(std::abs(best.at("mean").get<double>() - 2.021) < 0.02 && best.at("std") < 0.03);
        QVERIFY(answer["groups"].back().at("mean") == "NaN" && answer["groups"].back().at("diverged").size() == 1);
        QVERIFY(answer.at("importance").at("optim.lr") > 0.7 && answer["importance"].at("out") == 0);
    }

    void fitsALadderOrEachRun()
    {
        const Json fit = Json::parse(run({"fit", m_folder.path("ladder"), "-m", "loss", "--x", "flops", "--predict",
                                          "1e22", "--json"})
                                         .output)
                             .at("fits")
                             .at(0);
        QVERIFY(fit.at("runs").size() == 6 && std::abs(fit.at("alpha").get<double>() - 0.14) < 0.001);
        QVERIFY(fit.at("prediction").at("x") == 1e22 && fit["prediction"].at("low") < 2.0328 &&
                fit["prediction"].at("high") > 2.0326);
        QCOMPARE(
            Json::parse(run({"fit", m_folder.path("ladder"), "-m", "loss", "--x", "step", "--each", "--json"}).output)
                .at("fits")
                .size(),
            6U);
    }

    void saysWhatIsWrong_data()
    {
        QTest::addColumn<QString>("words");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("cause");
        QTest::newRow("an unknown key") << "rank sweep -m loss --group-by lr,widht" << 1 << "did you mean 'width'?";
        QTest::newRow("no points") << "rank sweep -m loss --last 0" << 2 << "from 1 up";
        QTest::newRow("too few runs") << "fit ladder -m loss --x flops --where size<3" << 1 << "there are 3";
        QTest::newRow("an unknown x") << "fit ladder -m loss --x flop" << 1 << "did you mean 'flops'?";
        QTest::newRow("a prediction at 0") << "fit ladder -m loss --x flops --predict 0" << 2 << "above 0";
        QTest::newRow("no page") << "report sweep -o a.txt" << 2 << "name the report .html";
        QTest::newRow("a size in no unit") << "plot sweep --size 85x60 -o a.png" << 2 << "for millimetres add mm";
    }

    void saysWhatIsWrong()
    {
        QFETCH(QString, words);
        QFETCH(QString, cause);
        std::vector<std::string> arguments;
        for (const QString& word : words.split(' '))
            arguments.push_back(arguments.size() == 1 ? m_folder.path(word.toStdString()) : word.toStdString());
        const CommandResult result = run(arguments);
        QTEST(result.status, "status");
        QVERIFY2(contains(result.errors, cause.toStdString()) && result.output.empty(), result.errors.c_str());
    }

    void aWorkspacesReportHasItsChartsAndNotesAsText()
    {
        const std::string hostile = "</td><script>alert(\"&\")</script>";
        Workspace workspace{{m_folder.path("sweep")}, {}, {}};
        workspace.view.setChart(
            {.id = "chart:1", .title = hostile + "\x01", .curves = {{"ppl", MetricChoice::Kind::Name, "exp(loss)"}}});
        workspace.view.runs.filter = "width = 128";
        workspace.notes = undatedRecords(
            {{m_folder.path("sweep/run-12"), {.name = hostile, .text = "the winner", .steps = {{50, hostile}}}}});
        QVERIFY(saveWorkspace(workspace, m_folder.path("a.stepwatch.json")));
        QCOMPARE(run({"report", m_folder.path("a.stepwatch.json"), "-o", m_folder.path("a.html")}).status, 0);

        const QString page = QString::fromStdString(m_folder.read("a.html"));
        QVERIFY(page.count("<script") == 1 && page.count("<input") == 12 && page.count("<figure") == 1);
        QVERIFY(!page.contains("://") && !page.contains("src=") &&
                !page.contains(QString::fromStdString(m_folder.path())));
        for (const char* text : {"the winner", "non-finite", "optim.lr", "12 runs; filter: width = 128"})
            QVERIFY2(page.contains(text), text);
        QXmlStreamReader figure(
            page.mid(page.indexOf("<figure"), page.indexOf("</figure>") + 9 - page.indexOf("<figure")));
        QString words;
        while (!figure.atEnd())
            words += figure.readNext() == QXmlStreamReader::Characters ? figure.text().toString() : QString();
        QVERIFY(!figure.hasError() && words.startsWith(QString::fromStdString("ƒ " + hostile)));
    }

    void aLayerMapGoesByItsTitleOrItsPattern()
    {
        m_folder.write("deep/log.csv", "step,g/layer_0,g/layer_1,g/layer_2,g/layer_3\n1,1,2,3,4\n2,2,3,4,5\n");
        for (const char* const name : {"g/layer_N", "g/layer_{N}"}) {
            QCOMPARE(run({"report", m_folder.path("deep"), "-m", name, "-o", m_folder.path("deep.html")}).status, 0);
            const QString page = QString::fromStdString(m_folder.read("deep.html"));
            QVERIFY2(page.count("<figure") == 1 && page.contains("crispEdges"), name);
        }
    }

    void aWorkspacesRuleOrMetricWithNoValueIsNamed()
    {
        Workspace workspace{{m_folder.path("ladder")}, {}, {}};
        workspace.view.setChart({.id = "chart:1", .curves = {{"ppl", MetricChoice::Kind::Name, "exp(los)"}}});
        workspace.view.alerts = {{"high", "los > 10"}};
        QVERIFY(saveWorkspace(workspace, m_folder.path("b.stepwatch.json")));
        const CommandResult result = run({"report", m_folder.path("b.stepwatch.json"), "-o", m_folder.path("b.html")});
        QCOMPARE(result.status, 0);
        for (const char* const text : {"metric 'ppl': column 5: no run has", "alert 'high': column 1: no run has"})
            QVERIFY2(contains(result.errors, text), result.errors.c_str());
    }

    void aWorkspaceConnectsNowhereUnasked()
    {
        QVERIFY(saveWorkspace({{"ssh://localhost:1/runs"}, {}, {}}, m_folder.path("far.stepwatch.json")));
        const CommandResult result =
            run({"report", m_folder.path("far.stepwatch.json"), "-o", m_folder.path("far.html")});
        QVERIFY(result.status == 1 && contains(result.errors, "pass --connect") && !m_folder.has("far.html"));
    }

private:
    static CommandResult run(const std::vector<std::string>& words)
    {
        return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
    }

    ScratchFolder m_folder;
};

STEPWATCH_TEST(SweepCommandTest)
#include "sweep_command_test.moc"
