#include "stepwatch/formats/tables/json_fields.h"
#include "tests/formats/followed_file.h"
#include "tests/support/made_logs.h"
#include "tests/support/test_registry.h"

#include <charconv>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::string allThatWasRead(FollowedFile& file)
{
    ParsedRun& run = file.contents().parsedRun();
    return describeInFull(run.metrics.snapshot()) + file.problems().toStdString() + run.step.words +
           std::to_string(run.metrics.resumes().size());
}

std::string readAtOnce(const std::string& name, const std::string& bytes)
{
    FollowedFile file(name, bytes);
    file.catchUp();
    return allThatWasRead(file);
}

/// Too little at a time for any line to be passed over, or for a second core.
std::string readInSmallPieces(const std::string& name, std::string_view bytes, std::size_t pieceBytes)
{
    FollowedFile file(name, bytes);
    file.rewrite({});
    for (std::size_t at = 0; at < bytes.size(); at += pieceBytes) {
        file.append(bytes.substr(at, pieceBytes));
        file.catchUp();
    }
    return allThatWasRead(file);
}

} // namespace

class BulkRowParserTest : public QObject {
    Q_OBJECT

private slots:

    void numbersAreReadAsTheStandardLibraryReadsThem()
    {
        std::mt19937_64 random(1);
        for (int i = 0; i < 50'000; ++i) {
            std::string text = i % 2 == 0 ? "-" : "";
            text += std::to_string(random() >> (random() % 8 == 0 ? random() % 64 : 63)) + ".";
            text.append(random() % 4, '0');
            text += (std::to_string(random()) + std::to_string(random())).substr(0, 1 + random() % 22);
            text += i % 9 == 0 ? "e-7" : "";
            const std::string row = "{\"a\": " + text + ", \"b\": \"1234567890123456789012345\"}";
            double expected = 0;
            std::from_chars(text.data(), text.data() + text.size(), expected);
            QVERIFY2(JsonFieldReader::forThisThread().read(row).value()[0].number == expected, text.c_str());
        }
    }

    void aFileReadsTheSameInBulk()
    {
        using enum MadeLog::Kind;
        for (unsigned seed = 1; seed <= 9; ++seed) {
            MadeLog log(std::array{JsonLines, Csv, Journal}.at((seed - 1) / 3), seed);
            const std::string bytes = log.start() + log.rows(700);
            QVERIFY2(readAtOnce(log.name(), bytes) == readInSmallPieces(log.name(), bytes, 200),
                     qPrintable(QString::number(seed)));
        }
    }

    void aLargeFileReadsTheSameOnAllCores()
    {
        for (const auto kind : {MadeLog::Kind::JsonLines, MadeLog::Kind::Events}) {
            MadeLog log(kind, 1);
            std::string bytes = log.start();
            for (const std::string rows = log.rows(2000); bytes.size() < 5 * limits::mebibyte;)
                bytes += rows;
            QVERIFY(readAtOnce(log.name(), bytes) == readInSmallPieces(log.name(), bytes, 200'000));
        }
    }

    void aNumberThatMeansSomethingElseEndsAStretch_data()
    {
        QTest::addColumn<QString>("header");
        QTest::addColumn<QString>("usual");
        QTest::addColumn<QString>("odd");
        QTest::newRow("a duration, and then a clock") << "step,time,loss"
                                                      << "%1,0.5,2"
                                                      << "%1,1800000000,2";
        QTest::newRow("a clock, and then none") << "step,timestamp,loss"
                                                << "%1,1800000000,2"
                                                << "%1,7,2";
        QTest::newRow("half a step") << "step,loss"
                                     << "%1,2"
                                     << "%1.5,2";
        QTest::newRow("a step past 2^53") << "step,loss"
                                          << "%1,2"
                                          << "90071992547409931,2";
        QTest::newRow("a second counter") << "iter,step,loss"
                                          << "%1,%1,2"
                                          << "0.5,%1,2";
        QTest::newRow("another epoch") << "epoch,step,loss"
                                       << "1,%1,2"
                                       << "2,%1,2";
        QTest::newRow("another run") << "run,step,loss"
                                     << "1,%1,2"
                                     << "2,%1,2";
        QTest::newRow("another seed") << "seed,step,loss"
                                      << "1,%1,2"
                                      << "2,29,3";
        QTest::newRow("a guessed counter") << "episode,loss"
                                           << "%1,2"
                                           << "29,3";
        QTest::newRow("another rank") << "rank,step,loss"
                                      << "0,%1,2"
                                      << "1,%1,3";
    }

    void aNumberThatMeansSomethingElseEndsAStretch()
    {
        QFETCH(QString, header);
        QFETCH(QString, usual);
        QFETCH(QString, odd);
        std::string bytes = header.toStdString() + "\n";
        for (int step = 1; step <= 60; ++step)
            bytes += QString(step == 30 ? odd : usual).replace("%1", QString::number(step)).toStdString() + "\n";
        QCOMPARE(readAtOnce("log.csv", bytes).c_str(), readInSmallPieces("log.csv", bytes, 10).c_str());
    }
};

STEPWATCH_TEST(BulkRowParserTest)
#include "bulk_row_parser_test.moc"
