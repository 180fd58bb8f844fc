#include "tests/support/media_files.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/figure.h"
#include "ui/charts/media_card.h"
#include "ui/media/picture_view.h"
#include "ui/media/sheet_table.h"

#include <QClipboard>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>
#include <QTextEdit>

using namespace stepwatch;
using namespace stepwatch::testing;
using namespace stepwatch::ui;

namespace {

constexpr const char* mediaEventFile = "a/events.out.tfevents.1.a";

/// A picture's blue is its step.
std::string lossAndPictures(std::uint32_t first, std::uint32_t last)
{
    using namespace tfevents;
    std::string bytes = first == 0 ? opening() : "";
    for (std::uint32_t step = first; step <= last; step += 10)
        bytes += scalar(step, "loss", 1) + value(step, "p", oldImage(bitmap(4, 4, step)));
    return bytes;
}

/// Null unless it is in view and has read its items.
MediaCard* mediaCard(WindowDriver& driver, const std::string& id)
{
    for (Card* const card : driver.window.grid().cards()) {
        if (auto* const media = qobject_cast<MediaCard*>(card);
            media != nullptr && card->chart().id == id && media->isUpToDate())
            return media;
    }
    return nullptr;
}

bool showsShade(WindowDriver& driver, int blue)
{
    return eventually([&] {
        const MediaCard* const card = mediaCard(driver, "image:p");
        return card != nullptr && qBlue(card->findChild<PictureView*>()->tiles().at(0).fitted.pixel(0, 0)) == blue;
    });
}

} // namespace

class MediaCardsTest : public QObject {
    Q_OBJECT

private slots:

    void picturesFollowTheCrosshairTheSliderAndTheNewest()
    {
        WindowDriver driver;
        driver.folder.write(mediaEventFile, lossAndPictures(0, 100));
        QVERIFY(driver.open(1));
        QVERIFY(showsShade(driver, 100));
        driver.folder.append(mediaEventFile, lossAndPictures(110, 110));
        QVERIFY(showsShade(driver, 110));

        LineCard* const loss = driver.chart("loss");
        const QPoint atForty = inPlot(loss, loss->plot().x.shareOf(41), 0.5);
        hover(loss, atForty);
        QVERIFY(showsShade(driver, 40));
        driver.window.view().pointAt(std::nullopt);
        QVERIFY(showsShade(driver, 110));
        QTest::mouseClick(loss, Qt::LeftButton, {}, atForty);
        QVERIFY(showsShade(driver, 40));

        MediaCard* const card = mediaCard(driver, "image:p");
        QTest::keyClick(card, Qt::Key_Right);
        QVERIFY(showsShade(driver, 50));
        auto* const slider = card->findChild<StepSlider*>();
        QTest::mouseClick(slider, Qt::LeftButton, {}, {0, 5});
        QVERIFY(showsShade(driver, 0));
        QCOMPARE(driver.window.view().settings().chart("image:p").step, 0);
        QTest::keyClick(card, Qt::Key_End);
        QVERIFY(showsShade(driver, 110));
        QVERIFY(!driver.window.view().held() && driver.window.view().settings().editedCharts.empty());
    }

    void aBadPictureSaysWhyAndAGoodOneNamesItsPixels()
    {
        using namespace tfevents;
        const std::string bomb = bitmap(1, 1, 0).replace(18, 8, rawBytes(60'000U) + rawBytes(60'000U));
        WindowDriver driver;
        driver.folder.write(
            mediaEventFile,
            opening() + value(1, "p", plugin("images") + strings({"", "", bitmap(4, 4, 0x010203), bomb, "<svg/>"})));
        driver.window.open({QString::fromStdString(driver.folder.path())});
        QVERIFY(eventually([&] { return mediaCard(driver, "image:p") != nullptr; }));
        QTest::keyClick(mediaCard(driver, "image:p"), Qt::Key_Return);
        QVERIFY(eventually([&] { return mediaCard(driver, "image:p") != nullptr; }));
        auto* const view = mediaCard(driver, "image:p")->findChild<PictureView*>();
        QVERIFY(view->tiles().at(1).problem.contains("60,000 × 60,000 pixels, and the limit"));
        QVERIFY(view->tiles().at(2).problem.startsWith("it is no PNG"));
        hover(view, {3, 25});
        QVERIFY2(view->remarks().endsWith("x 0, y 0: red 1, green 2, blue 3"), qPrintable(view->remarks()));
        QTest::mouseClick(view, Qt::LeftButton, {}, {3, 25});
        QVERIFY(eventually([&] { return view->tiles().size() == 1; }));
    }

    void textsAreSearchedOverAllStepsAndLoadNothing()
    {
        using namespace tfevents;
        WindowDriver driver;
        driver.folder.write("x.bmp", bitmap(9, 9, 0));
        const std::string picture = driver.folder.path("x.bmp");
        const std::string markdown =
            "**bold** [link](http://localhost) ![](" + picture + ") <img src='" + picture + "'>\n\n|a|b|\n|-|-|\n|1|2|";
        driver.folder.write(mediaEventFile, lossAndPictures(0, 10) + value(1, "t", text("an early needle")) +
                                                value(2, "t", text(markdown)));
        QVERIFY(driver.open(1));
        driver.window.view().apply(edits::maximise("text:t"));
        QVERIFY(eventually([&] { return mediaCard(driver, "text:t") != nullptr; }));
        const QTextEdit* const page = driver.find<QTextEdit>("Whole text");
        QVERIFY2(page->toPlainText().contains("bold link [picture: /") && page->toPlainText().contains("<img src"),
                 qPrintable(page->toPlainText()));
        QVERIFY(!page->toHtml().contains("<img") && !page->toHtml().contains("localhost") &&
                page->toHtml().contains("<table"));

        driver.click("All steps");
        driver.type("Search the rows", "NEEDLE");
        auto* const table = driver.find<QTableView>("Rows");
        QVERIFY(eventually([&] { return driver.find<QLabel>("About the rows")->text().startsWith("1 of 2 rows"); }));
        QVERIFY(page->toPlainText().endsWith("an early needle"));
        table->selectAll();
        QTest::keyClick(table, Qt::Key_C, Qt::ControlModifier);
        QCOMPARE(QGuiApplication::clipboard()->text(),
                 "Step\t" + table->model()->headerData(1, Qt::Horizontal).toString() + "\n1\tan early needle");

        // A new row comes in above the one that is being read, while the card has a step of its own.
        table->setCurrentIndex(table->model()->index(0, 0));
        driver.window.view().apply(edits::showStep("text:t", 1));
        driver.folder.append(mediaEventFile, value(0, "t", text("a stray needle")));
        QVERIFY(eventually([&] { return table->model()->rowCount() == 2; }));
        QVERIFY(table->currentIndex().row() == 1 && page->toPlainText().endsWith("an early needle"));
    }

    void everyKindGoesIntoAFigure()
    {
        using namespace tfevents;
        WindowDriver driver;
        driver.folder.write(
            mediaEventFile,
            lossAndPictures(0, 200) + value(1, "t", text("words")) + value(1, "h", oldHistogram(0, 1, {1}, {1})) +
                value(1, "c", plugin("pr_curves") + tensor(1, 4, packed<float>({1, 1, 1, 1, 0.5, 0.5}))) +
                value(1, "s", proto::bytes(6, proto::bytes(4, "W"))));
        QVERIFY(driver.open(1));
        for (const char* const id : {"text:t", "histogram:h", "curve:c", "audio:s", "image:p"}) {
            Figure figure(
                Figure::plot(std::vector{Chart::unedited(id)}, driver.window.store().shown(), {.held = 60}, {}), {});
            QVERIFY2(!figure.isBlank() && figure.warnings().empty(), id);
            if (id == std::string_view("image:p"))
                QCOMPARE(figure.preview({720, 430}).pixel(100, 200), qRgb(0, 0, 60));
        }
        driver.window.view().apply(edits::maximise("histogram:h"));
        QVERIFY(eventually([&] { return driver.pointsOn("h") == 5; }));
    }

    void theLogFollowsItsEndTheCrosshairAndASearch()
    {
        WindowDriver driver;
        std::string log = "a needle\n";
        for (int step = 1; step <= 9000; ++step)
            log += "step: " + std::to_string(step) + " | loss: 1\n";
        driver.folder.write("a/train.log", log);
        QVERIFY(driver.open(1));
        driver.trigger("Log");
        const auto* const text = driver.find<QPlainTextEdit>("Log text");
        const auto marked = [&] {
            return text->extraSelections().isEmpty() ? "" : text->extraSelections().front().cursor.block().text();
        };
        const auto endsWith = [&](const char* line) {
            return eventually([&] { return text->toPlainText().endsWith(line); });
        };
        QVERIFY(endsWith("step: 9000 | loss: 1"));
        driver.folder.append("a/train.log", "Traceback\n");
        QVERIFY(endsWith("Traceback"));

        driver.window.view().pointAt(2000.2);
        QVERIFY(eventually([&] { return marked() == "step: 2000 | loss: 1"; }));
        driver.window.view().pointAt(std::nullopt);
        QVERIFY(endsWith("Traceback"));
        driver.type("Search the log", "Needle");
        driver.click("Next");
        QVERIFY(eventually([&] { return marked() == "a needle"; }));
        driver.click("Follow the End");
        QVERIFY(endsWith("Traceback"));
    }

    void aCrashIsOneClickFromItsTraceback()
    {
        WindowDriver driver;
        driver.folder.write(
            "a/run-a.wandb",
            wandb::file({wandb::history(1, wandb::item({"loss"}, "1")),
                         proto::bytes(13, proto::bytes(3, "RuntimeError: out of memory\n")), wandb::exitWith(1)}));
        QVERIFY(driver.open(1));
        driver.trigger("Events");
        QVERIFY(eventually([&] { return driver.rows("Events").size() == 1; }));
        auto* const incidents = driver.find<QAbstractItemView>("Events");
        incidents->setCurrentIndex(incidents->model()->index(0, 0));
        driver.click("Show the Log");
        QVERIFY(eventually(
            [&] { return driver.find<QPlainTextEdit>("Log text")->toPlainText() == "RuntimeError: out of memory"; }));
    }
};

STEPWATCH_TEST(MediaCardsTest)
#include "media_cards_test.moc"
