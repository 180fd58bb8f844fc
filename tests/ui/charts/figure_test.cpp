#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/line_chart.h"
#include "ui/common/text.h"

#include <QGraphicsScene>
#include <QRegularExpression>
#include <QXmlStreamReader>

using namespace stepwatch;
using namespace stepwatch::testing;

class FigureTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase()
    {
        m_folder.write("runs/<b>a&b/log.jsonl", jsonRows(1, 5000, [](Step step) {
                           return std::string("\"<i>loss\": ") + (step == 2500 ? "9" : "1");
                       }));
    }

    void aOneStepSpikeReachesTheTopOfAPng()
    {
        QCOMPARE(plot("out.png").status, 0);
        const QImage image(ui::toQt(m_folder.path("out.png")));
        int top = image.height();
        for (int y = image.height() - 1; y >= 0; --y) {
            for (int x = image.width() / 3; x < image.width() * 2 / 3; ++x)
                top = (image.pixel(x, y) & RGB_MASK) == runPalette()[0] ? y : top;
        }
        QVERIFY(top < image.height() / 4);
    }

    void anSvgHasItsTitlesAndNamesStayText()
    {
        QCOMPARE(plot("out.svg").status, 0);
        QXmlStreamReader svg(QByteArray::fromStdString(m_folder.read("out.svg")));
        QStringList texts;
        while (!svg.atEnd()) {
            if (svg.readNext() == QXmlStreamReader::Characters)
                texts << svg.text().toString().trimmed();
        }
        QVERIFY(!svg.hasError());
        for (const char* text : {"<i>loss", "<b>a&b", "step", "2000"})
            QVERIFY2(texts.contains(text), text);
    }

    void aTerminalEscapeInATextBreaksNoSvg()
    {
        m_folder.write("texts/.stepwatch/launch-1.jsonl",
                       "{\"format\": \"stepwatch.journal\", \"version\": 1}\n"
                       "{\"event\": \"media\", \"step\": 1, \"name\": \"t\", \"kind\": \"text\", \"text\": "
                       "\"\\u001b[31mred\\u0007 &#27;\"}\n"
                       "{\"event\": \"media\", \"step\": 1, \"name\": \"u\", \"kind\": \"table\", \"columns\": "
                       "[\"\\u001b[1m\"], \"rows\": [[\"\\u001b[0m\"]]}\n");
        const CommandResult result =
            runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                       {"plot", m_folder.path("texts"), "-m", "[tu]", "-o", m_folder.path("texts.svg")});
        QCOMPARE(result.status, 0);
        const std::string text = m_folder.read("texts.svg");
        QXmlStreamReader svg(QByteArray::fromStdString(text));
        while (!svg.atEnd())
            svg.readNext();
        QVERIFY(!svg.hasError() && contains(text, "red") && !contains(text, "\x1b"));
    }

    void aFigureShowsResumesPolicyChangesAndIncidents()
    {
        std::string journal = "{\"format\": \"stepwatch.journal\", \"version\": 1}\n";
        for (const int step : {1, 2, 3, 4, 3, 4, 5, 6})
            journal += "{\"step\": " + std::to_string(step) + ", \"metrics\": {\"loss\": " + (step == 5 ? "NaN" : "1") +
                       "}}\n";
        m_folder.write("marked/.stepwatch/launch-1.jsonl",
                       journal + "{\"event\": \"policy\", \"step\": 2, \"policy\": {\"save_interval\": 5}}\n");
        const CommandResult result =
            runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                       {"plot", m_folder.path("marked"), "-m", "loss", "-o", m_folder.path("marks.svg")});
        QCOMPARE(result.status, 0);
        const std::string svg = m_folder.read("marks.svg");
        for (const char* key : {">resume<", ">policy change<", ">incident<"})
            QVERIFY2(contains(svg, key), key);
        QVERIFY(contains(svg, "stroke-dasharray") && !contains(svg, "<image") && !contains(svg, "nan"));
    }

    void hasTheSizeAndTheWordsAskedFor()
    {
        const auto plotWith = [&](const std::string& file, const std::string& size) {
            return runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                              {"plot", m_folder.path("runs"), "--size", size, "--font-size", "8", "--log-x", "--title",
                               "a\x01title", "--y-label", "\x1b\xEF\xBF\xBF", "-o", m_folder.path(file)})
                .status;
        };
        QCOMPARE(
            plotWith("sized.png", "1201x800") + plotWith("sized.svg", "85x60mm") + plotWith("sized.pdf", "5x2.5in"), 0);
        QCOMPARE(QImage(ui::toQt(m_folder.path("sized.png"))).size(), QSize(1201, 800));
        QVERIFY(contains(m_folder.read("sized.pdf"), "/MediaBox [0 0 360.000000 180.000000]"));
        QXmlStreamReader svg(QByteArray::fromStdString(m_folder.read("sized.svg")));
        QVERIFY(svg.readNextStartElement() &&
                std::abs(svg.attributes().value("width").chopped(2).toDouble() - 85) < 0.05);
        svg.skipCurrentElement();
        QVERIFY(!svg.hasError() && contains(m_folder.read("sized.svg"), "a title") &&
                contains(m_folder.read("sized.svg"), ">1K<"));
    }

    void aLegendIsWholeOrCountsTheRest()
    {
        writeRuns(m_folder, "sweep", plantedSweep(1));
        const auto namesIn = [&](std::vector<std::string> words) {
            words.insert(words.begin(), {"plot", m_folder.path("sweep"), "-o", m_folder.path("many.svg")});
            const CommandResult result = runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
            // The runs' names are only numbers, so the legend gives their settings.
            return std::pair(ui::toQt(m_folder.read("many.svg")).count(QRegularExpression(">[a-z_]+=[0-9]")),
                             contains(result.errors, "no room"));
        };
        QCOMPARE(namesIn({}), std::pair(qsizetype{36}, false));
        QCOMPARE(namesIn({"--legend", "below"}), std::pair(qsizetype{36}, false));
        QCOMPARE(namesIn({"--run", "run-1*", "--where", "width = 128"}), std::pair(qsizetype{3}, false));
        const auto [names, isWarned] = namesIn({"--size", "500x300"});
        QVERIFY(isWarned && contains(m_folder.read("many.svg"), fmt::format(">and {} more<", 37 - names)));
        QCOMPARE(namesIn({"--group-by", "lr"}).first, 0);
        QVERIFY(contains(m_folder.read("many.svg"), "lr = 0.1 (3 of 9 diverged)"));
    }

    void renamesRunsAndGroups()
    {
        writeRuns(m_folder, "named", plantedSweep(1));
        const auto plotWith = [&](std::vector<std::string> words) {
            words.insert(words.begin(), {"plot", m_folder.path("named"), "-o", m_folder.path("named.svg")});
            return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
        };
        const CommandResult unknown = plotWith({"--group-by", "lr", "--rename", "lr=7=Fast"});
        QVERIFY(unknown.status == 2 && contains(unknown.errors, "'lr = 0.1'") && !m_folder.has("named.svg"));
        QCOMPARE(plotWith({"--group-by", "lr", "--rename", "lr=0.1=<b>Fast"}).status, 0);
        QVERIFY(contains(m_folder.read("named.svg"), ">&lt;b&gt;Fast<") &&
                !contains(m_folder.read("named.svg"), "lr = 0.1"));
        QCOMPARE(plotWith({"--rename", plantedSweep(1).front().run->name + "=Ours"}).status, 0);
        QVERIFY(contains(m_folder.read("named.svg"), ">Ours<"));
    }

    void theDialogKeepsRenamedEntries()
    {
        WindowDriver driver;
        driver.folder.write("runs/a/log.jsonl", jsonRows(1, 9, [](Step) { return std::string("\"loss\": 1"); }));
        QVERIFY(driver.open(1, "runs"));
        driver.trigger("Save Charts in View as a Figure…");
        QTRY_VERIFY(driver.window.findChild<QWidget*>("Legend entry a"));
        driver.type("Legend entry a", "Ours");
        QTRY_VERIFY(driver.find<QWidget>("Copy")->isEnabled());
        driver.click("Copy");
        QCOMPARE(driver.window.view().settings().figure.legendTexts, LegendTexts({{"a", "Ours"}}));
    }

    void ignoresOutliersAsTheWindowDoes()
    {
        m_folder.write("outlier/log.jsonl", jsonRows(1, 2000, [](Step step) {
                           return "\"reward\": " + std::to_string(step == 900 ? -5000 : step % 7);
                       }));
        for (const bool ignores : {false, true}) {
            std::vector<std::string> words{"plot", m_folder.path("outlier"), "-o", m_folder.path("outlier.svg")};
            if (ignores)
                words.emplace_back("--ignore-outliers");
            QCOMPARE(runCommand(STEPWATCH_BIN_DIR "/stepwatch", words).status, 0);
            QCOMPARE(contains(m_folder.read("outlier.svg"), "off the scale"), ignores);
        }
    }

    void qtKeepsEveryKeyInsideTheLegend()
    {
        std::vector<ShownRun> runs;
        for (const Subject& subject : plantedSweep(1))
            runs.push_back({subject.run});
        const auto plotted = std::make_shared<const PlottedChart>(plotChart(Chart::of({"loss"}), runs, {}, {100, 100}));
        for (const auto place : {FigureStyle::Legend::Right, FigureStyle::Legend::Below, FigureStyle::Legend::Inside}) {
            QGraphicsScene scene;
            auto* const chart = new ui::LineChart({.legend = place});
            scene.addItem(chart);
            chart->setGeometry(0, 0, 640, 380);
            chart->setPlotted(plotted, drawingOf(plotted->plot, {}, {}), ui::Theme::light());
            const QRectF box = chart->legend()->sceneBoundingRect();
            QCOMPARE(box.intersects(chart->plotArea()), place == FigureStyle::Legend::Inside);
            for (const QGraphicsItem* const key : chart->legend()->childItems().at(0)->childItems())
                QVERIFY(!key->isVisible() || box.adjusted(-1, -1, 1, 1).contains(key->sceneBoundingRect()));
        }
    }

    void writesAPdf()
    {
        QCOMPARE(plot("out.pdf").status, 0);
        QVERIFY(m_folder.read("out.pdf").starts_with("%PDF"));
    }

    void drawsNothingForNothing()
    {
        QCOMPARE(plot("out.gif").status, 2);
        QCOMPARE(plot("none.png", "absent").status, 1);
        QVERIFY(!m_folder.has("none.png"));
    }

    void saysWhyARunHasNoCurves()
    {
        m_folder.write("final/metrics.json", R"({"loss": 1})");
        const CommandResult result =
            runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                       {"plot", m_folder.path("final"), "-m", "loss", "-o", m_folder.path("none.png")});
        QCOMPARE(result.status, 1);
        QVERIFY2(contains(result.errors, "only final values"), result.errors.c_str());
    }

    void saysWhyAnAxisCannotBeUsed()
    {
        for (const auto& [axis, cause] : {std::pair{"los", "did you mean '<i>loss'?"},
                                          {"<i>loss", "does not rise"},
                                          {"time", "no run has clock time"}}) {
            const CommandResult result =
                runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                           {"plot", m_folder.path("runs"), "-m", "*", "--x", axis, "-o", m_folder.path("none.png")});
            QCOMPARE(result.status, 1);
            QVERIFY2(contains(result.errors, cause), result.errors.c_str());
        }
    }

private:
    CommandResult plot(const std::string& file, const std::string& metric = "*loss")
    {
        return runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                          {"plot", m_folder.path("runs"), "-m", metric, "--smooth", "100", "-o", m_folder.path(file)});
    }

    ScratchFolder m_folder;
};

STEPWATCH_TEST(FigureTest)
#include "figure_test.moc"
