#include "stepwatch/export/command_line.h"
#include "stepwatch/export/exporter.h"
#include "stepwatch/runs/library.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <filesystem>

using namespace stepwatch;

class ExporterTest : public QObject {
    Q_OBJECT

private slots:
    void init();
    void theSeriesLayoutIsFrozen();
    void aSingleTimeIsKept();
    void aCancelledExportLeavesNothing_data();
    void aCancelledExportLeavesNothing();
    void aFailedWriteEndsTheExport();
    void aSourceIsNeverOverwritten_data();
    void aSourceIsNeverOverwritten();
    void aLinkSurvivesAnOverwrite();
    void anOverwriteLeavesNoOlderStepFile();
    void runNamesCannotLeaveTheFolder();
    void theCommandLineQuotesEveryWord();

private:
    Selection selectAll(ExportFilter filter = {}) const
    {
        return {loadRuns(std::vector{m_folder->path("run")}).runs, std::move(filter)};
    }

    QString seriesText(ExportFilter filter = {}) const
    {
        return QString::fromStdString(exportPreview(selectAll(std::move(filter)), *findLayout("series"), 10'000));
    }

    std::optional<testing::ScratchFolder> m_folder;
};

void ExporterTest::init()
{
    m_folder.emplace();
    m_folder->write("run/metrics_step1.json", "{\"block 10\": NaN, \"block 2\": 0.1}");
    m_folder->write("run/metrics_step2.json", "{\"block 10\": -Infinity}");
    m_folder->write("run/metrics.json", "{\"block 2\": Infinity}");
    m_folder->write("run/step2/config.json", "{\"clip\": Infinity}");
}

void ExporterTest::theSeriesLayoutIsFrozen()
{
    QCOMPARE(seriesText(), "{\"format\": \"stepwatch.export\", \"version\": 1, \"runs\": [\n"
                           " {\"name\": \"run\", \"state\": \"finished\", \"abandoned_points\": 0,\n"
                           "  \"config\": {\"clip\": \"Infinity\"},\n"
                           "  \"final\": {\"block 2\": \"Infinity\"},\n"
                           "  \"metrics\": {\n"
                           "   \"block 2\": {\"step\": [1], \"value\": [0.1]},\n"
                           "   \"block 10\": {\"step\": [1,2], \"value\": [\"NaN\",\"-Infinity\"]}}}]}\n");
}

void ExporterTest::aSingleTimeIsKept()
{
    for (int step = 1; step <= 5; ++step)
        m_folder->append("run/metrics.jsonl", "{\"loss\": 1, \"step\": " + std::to_string(step) +
                                                  (step == 2 ? ", \"timestamp\": 1767607200.5}\n" : "}\n"));
    QVERIFY(seriesText({.metrics = {"loss"}}).contains("\"time\": [null,1767607200.5,null,null,null]"));
}

void ExporterTest::aCancelledExportLeavesNothing_data()
{
    QTest::addColumn<QString>("layout");
    QTest::addColumn<QString>("oldFile");
    QTest::newRow("a file") << "series"
                            << "to/out";
    QTest::newRow("a folder") << "steps"
                              << "to/out/metrics_step1.json";
}

void ExporterTest::aCancelledExportLeavesNothing()
{
    QFETCH(QString, layout);
    QFETCH(QString, oldFile);
    m_folder->write(oldFile.toStdString(), "old");
    int calls = 0;
    const auto done = exportToPath(selectAll(), *findLayout(layout.toStdString()), m_folder->path("to/out"), true,
                                   [&](double) { return layout == "steps" && ++calls < 3; });
    QVERIFY(!done && contains(done.error().message, "cancelled"));
    QCOMPARE(m_folder->read(oldFile.toStdString()).c_str(), "old");
    QCOMPARE(Storage::local().list(m_folder->path("to"))->size(), 1U);
}

void ExporterTest::aFailedWriteEndsTheExport()
{
    const auto done = exportToStream(selectAll(), *findLayout("series"),
                                     [](std::string_view) -> Result<void> { return failure("the disk is full"); });
    QVERIFY(!done && done.error().message == "the disk is full");
}

void ExporterTest::aSourceIsNeverOverwritten_data()
{
    QTest::addColumn<QString>("layout");
    QTest::addColumn<QString>("target");
    QTest::newRow("the final values") << "series"
                                      << "run/metrics.json";
    QTest::newRow("a step file") << "series"
                                 << "run/metrics_step2.json";
    QTest::newRow("a checkpoint's config") << "series"
                                           << "run/step2/config.json";
    QTest::newRow("the run's folder") << "steps"
                                      << "run";
}

void ExporterTest::aSourceIsNeverOverwritten()
{
    QFETCH(QString, layout);
    QFETCH(QString, target);
    const QString before = seriesText();
    const auto done =
        exportToPath(selectAll(), *findLayout(layout.toStdString()), m_folder->path(target.toStdString()), true);
    QVERIFY(!done && contains(done.error().message, "is read from there"));
    QCOMPARE(seriesText(), before);
}

void ExporterTest::aLinkSurvivesAnOverwrite()
{
    m_folder->write("real.json", "old");
    std::filesystem::create_symlink("real.json", m_folder->path("link.json"));
    QVERIFY(exportToPath(selectAll(), *findLayout("series"), m_folder->path("link.json"), true));
    QVERIFY(std::filesystem::is_symlink(m_folder->path("link.json")));
    QCOMPARE(QString::fromStdString(m_folder->read("real.json")), seriesText());
}

void ExporterTest::anOverwriteLeavesNoOlderStepFile()
{
    const RunPtr run = selectAll().runs.at(0).run;
    const std::vector runs{renamed(*run, "a"), renamed(*run, "b")};
    for (const std::size_t count : {1U, 2U}) {
        const std::string folder = count == 1 ? "out/" : "out/b/";
        m_folder->write(folder + "metrics_step9.json", "{}");
        m_folder->write(folder + "notes.txt", "mine");
        QVERIFY(exportToPath({std::span(runs).first(count), {}}, *findLayout("steps"), m_folder->path("out"), true));
        QVERIFY(m_folder->has(folder + "metrics_step2.json") && m_folder->has(folder + "notes.txt"));
        QVERIFY(!m_folder->has(folder + "metrics_step9.json"));
    }
}

void ExporterTest::runNamesCannotLeaveTheFolder()
{
    const RunPtr run = selectAll().runs.at(0).run;
    std::vector<RunPtr> runs;
    for (const char* name : {"../x", "a/b", "A_b", "=1+1", "", "step5", "x\ny"})
        runs.push_back(renamed(*run, name));
    QCOMPARE(joined(safeFileNames({runs, {}}), ",").c_str(), "_.._x,a_b,A_b-2,_=1+1,_,_step5,x y");
}

void ExporterTest::theCommandLineQuotesEveryWord()
{
    const ExportFilter filter{.metrics = {"it's *"}, .from = -5, .every = 10};
    QCOMPARE(
        exportCommandLine(std::vector<std::string>{"my runs"}, {}, {}, {}, filter, *findLayout("csv"), "$out").c_str(),
        "stepwatch export 'my runs' --metric 'it'\\''s *' --from=-5 --every 10 --layout csv --output '$out'");
    QCOMPARE(exportCommandLine(std::vector<std::string>{"a\x1b[2J"}, {}, {}, {}, {}, *findLayout("series"), "").c_str(),
             "stepwatch export 'a'$'\\x1b''[2J'");
}

STEPWATCH_TEST(ExporterTest)
#include "exporter_test.moc"
