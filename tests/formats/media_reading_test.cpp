#include "stepwatch/base/pictures.h"
#include "stepwatch/formats/media/item_reader.h"
#include "stepwatch/formats/media/json_content.h"
#include "stepwatch/formats/media/picture_names.h"
#include "tests/formats/followed_file.h"
#include "tests/support/media_files.h"
#include "tests/support/test_registry.h"

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// ` step=content<caption>` or ` step!error` for each.
QString itemsText(const MediaSeries& series, const MediaItems& which)
{
    const std::vector<MediaItem> items = which.all();
    std::string text;
    auto item = items.begin();
    for (const Result<MediaContent>& content : readItems(series.kind, items)) {
        text += " " + std::to_string(item++->step);
        text += content ? "=" + std::string(trimmed(fileBytesOf(*content))) : "!" + content.error().message;
        text += content && !content->caption.empty() ? "<" + content->caption + ">" : "";
    }
    return QString::fromStdString(text);
}

QString mediaIn(FollowedFile& file)
{
    file.read();
    QStringList lines;
    for (const MediaPtr& series : file.contents().parsedRun().media.snapshot()) {
        const QString abandoned = itemsText(*series, series->abandoned).mid(1);
        lines << QString::fromStdString(series->name + " " + std::string(mediaKindName(series->kind))) +
                     itemsText(*series, series->items) + (abandoned.isEmpty() ? "" : " (" + abandoned + ")");
    }
    return lines.join("; ");
}

} // namespace

class MediaReadingTest : public QObject {
    Q_OBJECT

private slots:

    void readsEachEncodingOfEventFiles_data()
    {
        using namespace tfevents;
        QTest::addColumn<QByteArray>("fields");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const std::string& fields, const char* expected) {
            QTest::newRow(name) << QByteArray::fromStdString(fields) << expected;
        };
        constexpr double largest = std::numeric_limits<double>::max();
        row("an old image", oldImage("P"), "a image 7=P");
        row("a tensor of images", plugin("images") + strings({"1", "1", "P", "Q"}), "a image 7=P 7=Q");
        row("an old sound", proto::bytes(6, proto::bytes(4, "W")), "a audio 7=W");
        row("a tensor of sounds", plugin("audio") + strings({"V", "", "W", "two"}), "a audio 7=V 7=W<two>");
        row("an old histogram, less its empty ends",
            oldHistogram(0.5, 2.5, {0, 1, 2, largest, largest}, {0, 3, 0, 4, 0}),
            R"(a histogram 7={"edges": [0.5, 1.0, 2.0, 2.5], "counts": [3.0, 0.0, 4.0]})");
        row("a histogram with a gap", plugin("histograms") + tensor(2, 4, packed<double>({0, 1, 5, 2, 3, 6})),
            R"(a histogram 7={"edges": [0.0, 1.0, 2.0, 3.0], "counts": [5.0, 0.0, 6.0]})");
        row("a histogram of NaN", plugin("histograms") + tensor(1, 5, packed<float>({NAN, NAN, 5})),
            "a histogram 7!tfevents, byte 67: the histogram's edges are not finite, so its values held NaN or "
            "infinity");
        row("a text", text("é"), "a text 7=é");
        row("a grid of texts", plugin("text") + strings({"a", "b|c"}, {1, 2}),
            "a text 7=| | |\n|---|---|\n| a | b\\|c |");
        row("a curve", plugin("pr_curves") + tensor(1, 5, packed<float>({1, 2, 3, 4, 0.5, 0.25})),
            R"(a curve 7={"columns": ["threshold", "precision", "recall", "true_positives", "false_positives", )"
            R"("true_negatives", "false_negatives"], "data": [[0.0, 0.5, 0.25, 1.0, 2.0, 3.0, 4.0]]})");
    }

    void readsEachEncodingOfEventFiles()
    {
        QFETCH(QByteArray, fields);
        QFETCH(QString, expected);
        FollowedFile file("tfevents", tfevents::opening() + tfevents::value(7, "a", fields.toStdString()));
        QCOMPARE(mediaIn(file), expected);
        QCOMPARE(file.problems(), "");
    }

    void keepsEveryItemAndAbandonsAsPointsAre_data()
    {
        QTest::addColumn<QList<int>>("steps");
        QTest::addColumn<QString>("expected");
        QTest::newRow("one step again") << QList{1, 1, 2} << "a text 1=A 1=B 2=C";
        QTest::newRow("never a step") << QList{0, 0} << "a text 0=A 0=B";
        QTest::newRow("a resume") << QList{1, 2, 3, 2} << "a text 1=A 2=D (2=B 3=C)";
        QTest::newRow("a stray one without a step") << QList{1, 2, 0, 3} << "a text 0=C 1=A 2=B 3=D";
        QTest::newRow("a fresh start") << QList{0, 2, 0, 1} << "a text 0=C 1=D (0=A 2=B)";
    }

    void keepsEveryItemAndAbandonsAsPointsAre()
    {
        QFETCH(QList<int>, steps);
        QFETCH(QString, expected);
        FollowedFile file("tfevents", tfevents::opening());
        char letter = 'A';
        for (const int step : steps) {
            // Only the first names its plugin.
            const std::string words(1, letter++);
            file.append(tfevents::value(step, "a", words == "A" ? tfevents::text(words) : tfevents::strings({words})));
            file.read();
        }
        QCOMPARE(mediaIn(file), expected);
    }

    void aPurgeAbandonsMediaThatAreNotLoggedAgain()
    {
        using namespace tfevents;
        FollowedFile file("tfevents", opening() + value(1, "a", text("A")) + value(5, "a", text("B")) +
                                          record(eventAt(3, start())));
        QCOMPARE(mediaIn(file), "a text 1=A (5=B)");
    }

    void countsWhatItCannotShow()
    {
        using namespace tfevents;
        FollowedFile file("tfevents", opening() + record(eventAt(0, proto::bytes(4, "g"))) +
                                          value(1, "m", plugin("mesh") + strings({"x"})) +
                                          value(2, "m", strings({"x"})) + value(1, "a", text("A")) +
                                          value(1, "a", oldImage("P")));
        QCOMPARE(mediaIn(file), "a text 1=A; a (image) image 1=P");
        QCOMPARE(file.problems(), "not shown: 1 graph, 2 mesh records");
    }

    void aRewrittenLogDoesNotPassOtherBytesOff()
    {
        using namespace tfevents;
        FollowedFile file("tfevents", opening() + value(1, "a", text("A")));
        file.read();
        const MediaPtr series = file.contents().parsedRun().media.snapshot().at(0);
        file.rewrite(opening() + value(1, "a", text("B")));
        QCOMPARE(itemsText(*series, series->items), " 1!tfevents, byte 67: the file has changed since it was read");
    }

    void readsWandbsValuesWhereverItsBlocksCutThem()
    {
        using namespace wandb;
        const std::string histogram =
            item({"h", "bins"}, "[0, 1, 2]") + item({"h", "_type"}, R"("histogram")") + item({"h", "values"}, "[3, 4]");
        for (std::size_t padding = blockBytes - 170; padding < blockBytes - 10; ++padding) {
            FollowedFile file(
                "run-a.wandb",
                wandb::file({history(3, item({"pad"}, '"' + std::string(padding, ' ') + '"') + histogram)}));
            QCOMPARE(mediaIn(file), R"(h histogram 3={"edges": [0.0, 1.0, 2.0], "counts": [3.0, 4.0]})");
        }
    }

    void readsWandbsFilesButNoneOutsideTheRun()
    {
        using namespace wandb;
        const auto whole = [](const std::string& key, const std::string& json) { return item({key}, json); };
        FollowedFile file(
            "run-a.wandb",
            wandb::file({history(
                2,
                whole(
                    "many",
                    R"({"_type": "images/separated", "captions": ["c"], "filenames": ["p.png", "gone.png", "../../x", "/etc/hostname", "link"]})") +
                    whole("old",
                          R"({"h": {"_type": "histogram", "values": [1], "packedBins": {"min": 2, "size": 3}}})") +
                    whole("t", R"({"_type": "table-file", "path": "t.json"})") +
                    whole("v", R"({"_type": "video-file"})"))}));
        const ScratchFolder outside;
        outside.write("secret", "S");
        file.folder.write("files/p.png", "P");
        file.folder.write("files/t.json", R"({"columns": ["a"], "data": [[1]]})");
        std::filesystem::create_symlink(outside.path("secret"), file.folder.path("files/link"));
        QCOMPARE(
            mediaIn(file),
            "many image 2=P<c> 2!gone.png: the file is missing 2!../../x: the path leads outside its run, so it is not "
            "followed 2!/etc/hostname: the path leads outside its run, so it is not followed 2!link: a link leads "
            R"(outside its run, so it is not followed; old.h histogram 2={"edges": [2.0, 5.0], "counts": [1.0]}; )"
            R"(t table 2={"columns": ["a"], "data": [[1]]})");
        QCOMPARE(file.problems(), "not shown: 1 video");
    }

    void readsDiscosSamplesWithTheirScores()
    {
        FollowedFile file("a.json",
                          R"({"parameters": {}, "steps": 1, "ministeps": 0, "samples": [["a"]], "samples_ids": [[[7]]],
                                    "proposal_scores": [[-1]], "model_scores": [[-2]], "target_scores": [[-Infinity]]})");
        QCOMPARE(mediaIn(file), R"(samples table 0={"columns": ["text", "proposal", "model", "target", "token_ids"], )"
                                R"("data": [["a", -1, -2, "-Infinity", [7]]]})");
    }

    void tellsAPicturesStepFromItsPath_data()
    {
        QTest::addColumn<QString>("expected");
        for (const auto& [path, expected] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"samples/step_000100.png", "samples: step 100"},
                 {"samples/000100.PNG", "samples: no. 100"},
                 {"fakes000200.png", "fakes: no. 200"},
                 {"out/val_3_step20.jpg", "out/val: step 20"},
                 {"out/epoch_2_step_50.png", "out: step 50"},
                 {"out/epoch=2.png", "out: no. 2"},
                 {"out/500steps.png", "out: no. 500"},
                 {"out/itr_2k.png", "out: step 2,000"},
                 {"attn/layer_1/step_5.png", "attn/layer_1: step 5"},
                 {"plots/f1_score_7.png", "plots/f1_score: no. 7"},
                 {"plots/top5_acc.png", ""},
                 {"samples/1720000000100__000000100_0.jpg", "samples: no. 100"},
                 {"testset_000100/000.png", "testset: no. 100"},
                 {"artifacts/pred_2.png", "pred: no. 2"},
                 {"validation/step100/0.png", "validation: step 100"},
                 {"images/train/inputs_gs-000500_e-000001_b-000002.png", "images/train/inputs: step 500"},
                 {"images/a_12_3f9c2e77aa.png", "images/a: no. 12"},
                 {"artifacts/images/val#a%step%10%timestamp%17%x.png", "val/a: step 10"},
                 {"artifacts/images/a+step+10+timestamp+17+x.png", "a: step 10"},
                 {"artifacts/images/a%step%10%timestamp%17%x%compressed.webp", ""},
                 {"artifacts/roc.png", "roc: "},
                 {"cats/0001.jpg", ""},
                 {"samples/logo.png", ""},
                 {"samples/step_1.svg", ""}})
            QTest::newRow(path) << expected;
    }

    void tellsAPicturesStepFromItsPath()
    {
        QFETCH(QString, expected);
        const std::optional<PictureName> name = PictureName::of(QTest::currentDataTag());
        QCOMPARE(name ? QString::fromStdString(name->series + ": " +
                                               MediaSeries{.counting = name->counting}.placeOf(name->numbers.at(0)))
                      : "",
                 expected);
    }

    void checksAPicturesStatedSize_data()
    {
        QTest::addColumn<QByteArray>("hex");
        QTest::addColumn<QString>("expected");
        const QByteArray png = "89504e470d0a1a0a0000000d49484452";
        QTest::newRow("png") << png + "0000000300000002"
                             << "png 3 2";
        QTest::newRow("jpeg") << QByteArray("ffd8ffe000040000ffc20011080002000303") << "jpeg 3 2";
        QTest::newRow("gif") << QByteArray("47494638396103000200") << "gif 3 2";
        QTest::newRow("webp") << QByteArray("524946460000000057454250565038580a00000000000000020000010000")
                              << "webp 3 2";
        QTest::newRow("bmp") << QByteArray::fromStdString(bitmap(3, 2, 0)).toHex() << "bmp 3 2";
        QTest::newRow("a bomb") << png + "0001000000010000"
                                << "the picture says that it has 65,536 × 65,536 pixels, and the limit is 50 million";
        QTest::newRow("cut short") << png << "the picture's header is damaged or cut short";
        QTest::newRow("svg") << QByteArray("<svg>").toHex() << "it is no PNG, JPEG, GIF, BMP or WebP picture";
    }

    void checksAPicturesStatedSize()
    {
        QFETCH(QByteArray, hex);
        QFETCH(QString, expected);
        const Result<PictureHeader> header = PictureHeader::fitToDecode(QByteArray::fromHex(hex).toStdString());
        QCOMPARE(header ? QString("%1 %2 %3").arg(header->format.data()).arg(header->width).arg(header->height)
                        : QString::fromStdString(header.error().message),
                 expected);
    }
};

STEPWATCH_TEST(MediaReadingTest)
#include "media_reading_test.moc"
