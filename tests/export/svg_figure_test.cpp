#include "stepwatch/export/report/svg_figure.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>
#include <QXmlStreamReader>

using namespace stepwatch;

class SvgFigureTest : public QObject {
    Q_OBJECT

private slots:

    void itIsOneDocumentThatRefersToNothing()
    {
        const SvgFigure figure = drawn(sweep(2), {.metrics = {"loss", "acc"}}).value();
        QVERIFY(!figure.isBlank);
        QVERIFY(figure.warnings.empty());
        const QStringList texts = textsOf(figure);
        QCOMPARE(texts.count("run1"), 2);
        QCOMPARE(texts.count("acc"), 2);
        for (const char* const reference : {" id=", "href", "url(", "<style", "<script"})
            QVERIFY2(!contains(figure.svg, reference), reference);
    }

    void usersTextStaysText()
    {
        const std::string name = "<b>&\"'\x01</svg>";
        const RunPtr run = testing::MadeRun(name).add("<i>", 1, 9, testing::times(1)).snapshot();
        const QStringList texts = textsOf(drawn({run}, {.metrics = {"<i>"}}).value());
        QVERIFY(texts.contains("<i>"));
        QCOMPARE(texts.filter("<b>&\"'").filter("</svg>").size(), 1);
    }

    void aLongNameKeepsBothEnds()
    {
        const RunPtr run =
            testing::MadeRun("start" + std::string(500, 'x') + "end").add("loss", 1, 9, testing::times(1)).snapshot();
        const QString key = textsOf(drawn({run}).value()).last();
        QVERIFY(key.startsWith("start") && key.endsWith("end") && key.contains(QChar(0x2026)));
        QCOMPARE_LT(key.size(), 100);
    }

    void itsSizeDoesNotGrowWithTheRun()
    {
        const auto noise = [](Step step) { return static_cast<double>(step * 7919 % 101); };
        const RunPtr run = testing::MadeRun("a").add("loss", 1, 200'000, noise).snapshot();
        QCOMPARE_LT(drawn({run}).value().svg.size(), 60'000U);
    }

    void runsThatAreLeftOutAreCounted()
    {
        const SvgFigure figure = drawn(sweep(260), {.metrics = {"loss", "acc"}}).value();
        QVERIFY(contains(figure.warnings.front(), "only the first 250 of 260 runs"));
        QCOMPARE(textsOf(figure).filter("only the first 250 of 260 runs").size(), 2);
        QCOMPARE(textsOf(figure).filter(QRegularExpression("^and \\d+ more$")).size(), 2);
        QVERIFY(contains(figure.svg, "run249") && !contains(figure.svg, "run250"));
    }

    void groupsTakeEveryRun()
    {
        const SvgFigure figure = drawn(sweep(260), {.metrics = {"loss", "acc"}, .ranking = {.groupBy = "lr"}}).value();
        QVERIFY(figure.warnings.empty());
        QVERIFY(contains(figure.svg, "130 runs"));
    }

    void theStyleIsObeyed()
    {
        const FigureStyle style{.size = FigureStyle::Size{85, 60, true}, .title = "Ours", .yLabel = "nats"};
        const SvgFigure figure = drawn(sweep(2), {.metrics = {"loss"}}, style, {"run1=Best"}).value();
        QVERIFY(contains(figure.svg, "width=\"85mm\" height=\"60mm\""));
        const QStringList texts = textsOf(figure);
        QVERIFY(texts.contains("Ours") && texts.contains("nats") && texts.contains("Best") && !texts.contains("run1"));
        QVERIFY(!textsOf(drawn(sweep(2), {}, {.legend = FigureStyle::Legend::None}).value()).contains("run1"));
    }

    void aNameThatTheLegendLacksIsRefused()
    {
        QVERIFY(contains(drawn(sweep(2), {}, {}, {"run7=Best"}).error().message, "which has 'run0', 'run1'"));
    }

    void tooManyPanelsAreRefused()
    {
        testing::MadeRun run("a");
        for (int i = 0; i < 25; ++i)
            run.add("m" + std::string(1, static_cast<char>('a' + i)), 1, 3, testing::times(1));
        QVERIFY(contains(drawn({run.snapshot()}, {.metrics = {"m*"}}).error().message, "holds 24 panels"));
    }

    void aMetricThatNoRunHasLeavesItBlank() { QVERIFY(drawn(sweep(1), {.metrics = {"lose"}}).value().isBlank); }

private:
    static std::vector<RunPtr> sweep(int count)
    {
        std::vector<RunPtr> runs;
        runs.reserve(static_cast<std::size_t>(count));
        for (int i = 0; i < count; ++i)
            runs.push_back(testing::MadeRun("run" + std::to_string(i), Json{{"lr", i / 130}})
                               .add("loss", 1, 5, testing::times(i + 1))
                               .add("acc", 1, 5, testing::constant(0.5))
                               .snapshot());
        return runs;
    }

    static Result<SvgFigure> drawn(const std::vector<RunPtr>& runs, const ViewRequest& request = {},
                                   const FigureStyle& style = {}, const std::vector<std::string>& renames = {})
    {
        return SvgFigure::of(Presentation::of(LoadedRequest::of(Request(), runs), request).value(), style, renames);
    }

    /// What its `text` elements say; nothing if it is not well-formed.
    static QStringList textsOf(const SvgFigure& figure)
    {
        QStringList texts;
        QXmlStreamReader reader(QByteArray::fromStdString(figure.svg));
        while (!reader.atEnd()) {
            if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
                texts << reader.readElementText();
        }
        return reader.hasError() ? QStringList() : texts;
    }
};

STEPWATCH_TEST(SvgFigureTest)
#include "svg_figure_test.moc"
