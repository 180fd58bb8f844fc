#include "stepwatch/metrics/token_metrics.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <cmath>
#include <numbers>
#include <numeric>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

using Logits = std::vector<float>;
using Targets = std::vector<std::int64_t>;

template <typename T>
std::vector<T> flattened(const QJsonValue& value)
{
    if (!value.isArray())
        return {static_cast<T>(value.toDouble())};
    std::vector<T> all;
    for (const QJsonValue item : value.toArray())
        std::ranges::copy(flattened<T>(item), std::back_inserter(all));
    return all;
}

/// The reference computes in float32.
bool agrees(double value, const QJsonValue& reference)
{
    return std::abs(value - reference.toDouble(-1)) < 1e-6;
}

} // namespace

class TokenMetricsTest : public QObject {
    Q_OBJECT

private slots:

    void matchesTorchMetrics_data()
    {
        QTest::addColumn<QJsonObject>("expected");
        QFile file(STEPWATCH_SOURCE_DIR "/tests/data/vectors/metrics.json");
        QVERIFY(file.open(QIODevice::ReadOnly));
        const QJsonArray cases = QJsonDocument::fromJson(file.readAll()).array();
        QVERIFY(!cases.empty());
        for (int i = 0; i < cases.size(); ++i)
            QTest::addRow("case %d, ignoring %d", i, cases[i]["ignore_index"].toInt()) << cases[i].toObject();
    }

    void matchesTorchMetrics()
    {
        QFETCH(const QJsonObject, expected);
        const int ignored = expected["ignore_index"].toInt();
        Accuracy accuracy(ignored);
        Loss loss(ignored);
        BitsPerByte bits(ignored);
        for (const QJsonValue batch : expected["batches"].toArray()) {
            const auto logits = flattened<float>(batch["logits"]);
            const auto targets = flattened<std::int64_t>(batch["targets"]);
            const auto bytes = flattened<std::int64_t>(batch["tokenized_bytes"]);
            QVERIFY(accuracy.update(logits, targets, logits.size() / targets.size()));
            loss.update(batch["loss"].toDouble(), targets);
            bits.update(batch["loss"].toDouble(), targets, std::reduce(bytes.begin(), bytes.end()));
        }
        QVERIFY(agrees(accuracy.compute(), expected["accuracy"]));
        QVERIFY(agrees(loss.compute(), expected["loss"]));
        QVERIFY(agrees(bits.natsPerByte(), expected["nats_per_byte"]));
    }

    void uniformBytesCostEightBits()
    {
        BitsPerByte bits;
        QVERIFY(bits.update(Logits(512), Targets{7, 200}, 256, 2));
        QCOMPARE(bits.compute(), 8.0);
        QCOMPARE(bits.natsPerByte(), std::log(256.0));
    }

    void lossFromLogits_data()
    {
        QTest::addColumn<Logits>("logits");
        QTest::addColumn<double>("expected");
        QTest::newRow("one chance in four") << Logits{0, std::log(3.0F)} << std::log(4.0);
        QTest::newRow("large logits do not overflow") << Logits{1e4F, 1e4F} << std::numbers::ln2;
        QTest::newRow("nor does their size swallow the loss") << Logits{1e30F, 1e30F} << std::numbers::ln2;
        QTest::newRow("a masked word takes no share") << Logits{2, -INFINITY} << 0.0;
    }

    void lossFromLogits()
    {
        QFETCH(Logits, logits);
        QFETCH(double, expected);
        Loss loss;
        QVERIFY(loss.update(logits, Targets{0}, 2));
        QVERIFY(std::abs(loss.compute() - expected) < 1e-6);
    }

    void aFullyMaskedBatchIsSkipped()
    {
        Loss loss;
        BitsPerByte bits;
        loss.update(NAN, Targets{-100, -100});
        bits.update(NAN, Targets{-100, -100}, 9);
        loss.update(2, Targets{1, -100});
        bits.update(2, Targets{1, -100}, 4);
        QCOMPARE(loss.compute(), 2.0);
        QCOMPARE(bits.natsPerByte(), 0.5);
    }

    void sumsOutgrowFloat32AndInt32()
    {
        constexpr std::int64_t many = std::int64_t{1} << 40;
        Loss loss;
        loss.merge({static_cast<double>(many), many});
        loss.update(1, Targets{0});
        QVERIFY(loss.sums().sum == static_cast<double>(many + 1));
        QCOMPARE(loss.sums().count, many + 1);
    }

    void anEmptyMetricIsNaN()
    {
        QVERIFY(std::isnan(Loss().compute()) && std::isnan(BitsPerByte().compute()));
        Accuracy accuracy;
        QVERIFY(accuracy.update(Logits{1}, Targets{0}, 1));
        QCOMPARE(accuracy.compute(), 1.0);
        accuracy.reset();
        QVERIFY(std::isnan(accuracy.compute()));
    }

    void refusesABadBatchWhole_data()
    {
        QTest::addColumn<Targets>("targets");
        QTest::addColumn<int>("vocabulary");
        QTest::addColumn<QString>("message");
        QTest::newRow("one target is not broadcast") << Targets{0} << 3 << "logits: 6 values are not 1 rows of 3";
        QTest::newRow("a ragged last row") << Targets{0} << 4 << "logits:";
        QTest::newRow("no vocabulary") << Targets{0} << 0 << "logits:";
        QTest::newRow("a target past the end") << Targets{0, 3} << 3 << "targets: 3";
        QTest::newRow("a negative target") << Targets{0, -1} << 3 << "targets: -1";
    }

    void refusesABadBatchWhole()
    {
        QFETCH(Targets, targets);
        QFETCH(int, vocabulary);
        QFETCH(QString, message);
        const Logits logits(6);
        Accuracy accuracy;
        Loss loss;
        BitsPerByte bits;
        for (const auto& result :
             {accuracy.update(logits, targets, vocabulary), loss.update(logits, targets, vocabulary),
              bits.update(logits, targets, vocabulary, 1)})
            QVERIFY(!result && result.error().message.starts_with(message.toStdString()));
        QCOMPARE(accuracy.sums().count + loss.sums().count + bits.sums().count, 0);
    }

    void picksTheArgmaxAsTorchDoes_data()
    {
        QTest::addColumn<float>("mine");
        QTest::addColumn<float>("rival");
        QTest::addColumn<bool>("winsFromAhead");
        QTest::addColumn<bool>("winsFromBehind");
        QTest::newRow("the higher wins") << 2.0F << 1.0F << true << true;
        QTest::newRow("the lower loses") << 1.0F << 2.0F << false << false;
        QTest::newRow("the first of a tie wins") << 1.0F << 1.0F << true << false;
        QTest::newRow("NaN beats a number") << NAN << INFINITY << true << true;
        QTest::newRow("a number loses to NaN") << INFINITY << NAN << false << false;
        QTest::newRow("the first NaN wins") << NAN << NAN << true << false;
    }

    void picksTheArgmaxAsTorchDoes()
    {
        QFETCH(float, mine);
        QFETCH(float, rival);
        QFETCH(bool, winsFromAhead);
        QFETCH(bool, winsFromBehind);
        // The edges of vectors, of blocks and of the row.
        const Targets places{0, 1, 15, 16, 1023, 1024, 1025, 2047, 2048, 2100};
        for (const std::int64_t target : places) {
            for (const std::int64_t other : places) {
                Logits row(2101);
                row[other] = rival;
                row[target] = mine;
                Accuracy accuracy;
                QVERIFY(accuracy.update(row, Targets{target}, row.size()));
                QCOMPARE(accuracy.compute() == 1, target == other || (target < other ? winsFromAhead : winsFromBehind));
            }
        }
    }

    void twoRanksGiveTheResultOfOneAndOnlyTheFirstWrites()
    {
        // Shared memory only, with no remote launcher. Open MPI leaks on purpose.
        qputenv("ASAN_OPTIONS", "detect_leaks=0");
        QString options =
            "--allow-run-as-root --oversubscribe --bind-to none --host localhost:2 --mca plm_rsh_agent false "
            "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "
            "--mca mpi_yield_when_idle 1 -n";
        // Version 5 refuses to be held to the loopback while the machine has another interface.
        if (runCommand(STEPWATCH_MPIRUN, {"--version"}).output.find(") 4.") != std::string::npos)
            options.prepend("--mca oob_tcp_if_include lo ");
        const ScratchFolder scratch;
        for (const std::string ranks : {"1", "2"}) {
            std::vector<std::string> arguments;
            for (const QString& option : options.split(' '))
                arguments.push_back(option.toStdString());
            arguments.insert(arguments.end(), {ranks, STEPWATCH_BIN_DIR "/metrics_ranks", scratch.path(ranks)});
            const CommandResult result = runCommand(STEPWATCH_MPIRUN, arguments);
            QVERIFY2(result.status == 0, result.errors.c_str());
        }
        const auto one = QJsonDocument::fromJson(scratch.read("1/metrics.json").c_str());
        const auto two = QJsonDocument::fromJson(scratch.read("2/metrics.json").c_str());
        QCOMPARE(two["ranks"].toInt(), 2);
        for (const char* const name : {"accuracy", "loss", "bits"}) {
            QVERIFY(one[name].toDouble() > 0);
            QCOMPARE(two[name].toDouble(), one[name].toDouble());
        }
        QCOMPARE(two["rank"].toInt(-1), 0);
        QVERIFY(!scratch.has("2/concurrent-2") && !scratch.has("2/.stepwatch/launch-2.jsonl"));
    }
};

STEPWATCH_TEST(TokenMetricsTest)
#include "token_metrics_test.moc"
