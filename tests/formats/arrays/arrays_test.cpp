#include "tests/formats/followed_file.h"
#include "tests/formats/saved_files.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class ArraysTest : public QObject {
    Q_OBJECT

    static std::string evaluations()
    {
        using namespace numpy;
        return archive({{"timesteps", array({100, 200})}, {"results", array({1, 2, 3, 4, 5, 9}, "2, 3")}}, true);
    }

private slots:

    void readsCurves_data()
    {
        using namespace numpy;
        using namespace std::string_literals;
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("points");
        const auto row = [](const char* title, const char* name, const std::string& bytes, const char* points) {
            QTest::newRow(title) << name << QByteArray::fromStdString(bytes) << points;
        };
        const std::string curve = array({4.5, 3.5});
        row("doubles", "train_loss.npy", curve, "train_loss 0:4.5 1:3.5");
        row("big-endian floats", "loss.npy", raw(">f4", "2,", "\x40\x90\0\0\xC0\0\0\0"s), "loss 0:4.5 1:-2");
        row("halves", "loss.npy", raw("<f2", "2,", "\0\x3E\0\x7C"s), "loss 0:1.5 1:Infinity");
        row("signed integers", "rewards.npy", raw("<i2", "2L,", "\xFF\xFF\0\1"s), "rewards 0:-1 1:256");
        row("one column", "loss.npy", array({4.5, 3.5}, "2, 1"), "loss 0:4.5 1:3.5");
        row("steps and values", "loss.npy", array({10, 4.5, 20, 3.5, 30, 2}, "3, 2"), "loss 10:4.5 20:3.5 30:2");
        row("in Fortran order", "loss.npy", array({10, 20, 30, 4.5, 3.5, 2}, "3, 2", true), "loss 10:4.5 20:3.5 30:2");
        row("a curve a row", "loss.npy", array({4.5, 3, 2, 5.5, 4, 3}, "2, 3"),
            "loss/0 0:4.5 1:3 2:2; loss/1 0:5.5 1:4 2:3");
        row("Stable-Baselines3", "evaluations.npz", evaluations(), "eval/mean_reward 100:2 200:6");
        row("an archive with steps", "adam.npz",
            archive({{"epochs", array({1, 2})}, {"val_loss", curve}, {"kl", curve}, {"weights", curve}}),
            "kl 1:4.5 2:3.5; val_loss 1:4.5 2:3.5");
        row("validation with steps of its own", "history.npz",
            archive({{"val_steps", array({20, 40})}, {"val_loss", curve}}), "val_loss 20:4.5 40:3.5");
        row("members named by the file", "loss.npz", archive({{"train", curve}}), "loss/train 0:4.5 1:3.5");
        row("weights", "model.npz", archive({{"w1", curve}, {"b1", curve}}), "not recognised");
        row("a checkpoint's last loss", "model.npz", archive({{"w1", curve}, {"loss", array({1}, " ")}}),
            "not recognised");
        row("transitions", "expert.npz", archive({{"actions", curve}, {"rewards", curve}}), "not recognised");
        row("weights of a loss", "loss_weights.npy", curve, "not recognised");
        row("a score for each sample", "scores.npy", array({1, 9, 2, 7, 3}), "not recognised");
        row("a score that rises", "scores.npy", array({1, 2, 3, 4}), "scores 0:1 1:2 2:3 3:4");
    }

    void readsCurves()
    {
        QFETCH(QString, name);
        QFETCH(QByteArray, bytes);
        QFETCH(QString, points);
        QCOMPARE(FollowedFile(name.toStdString(), bytes.toStdString()).read(), points);
    }

    void saysWhyItRefuses_data()
    {
        using namespace numpy;
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("reason");
        const auto row = [](const char* reason, const std::string& bytes) {
            QTest::newRow(reason) << QByteArray::fromStdString(bytes) << reason;
        };
        row("pickled", raw("|O", "", "\x80\x04."));
        row("past the limit of 32,000,000", raw("<f8", "9000000000000, 9000000000000", ""));
        row("cut short after 1 of its 30000000", array({1}, "30000000,"));
        row("has the shape (20, 20)", raw("<f8", "20, 20", ""));
        row("header is past the limit", "\x93NUMPY\2\1\xFF\xFF\xFF\x7F{}");
        row("checksum", archive({{"loss", array({1, 2})}}).replace(170, 1, "x"));
    }

    void saysWhyItRefuses()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, reason);
        const ScratchFolder folder;
        folder.write("loss.npy", bytes.toStdString());
        Candidate candidate(Storage::local(), folder.path(), "loss.npy", false);
        QVERIFY(!recognise(candidate).source);
        QVERIFY2(contains(candidate.refusal(), reason.toStdString()), candidate.refusal().c_str());
    }

    void countsTheEpisodesBehindAMean()
    {
        FollowedFile file("evaluations.npz", evaluations());
        file.read();
        QCOMPARE(file.ledger(), "6 numbers: 2 on curves, 4 unused");
    }

    void obeysTheChoiceOfStep()
    {
        using namespace numpy;
        const std::string bytes =
            archive({{"step", array({1, 2})}, {"seen", array({50, 90})}, {"loss", array({4, 3})}});
        QCOMPARE(FollowedFile("a.npz", bytes, {}, {"seen"}).read(), "loss 50:4 90:3; step 50:1 90:2");
        QCOMPARE(FollowedFile("a.npz", bytes, {}, {"position"}).read(), "loss 0:4 1:3; seen 0:50 1:90");
    }

    void keepsItsPointsDuringARewrite()
    {
        FollowedFile file("loss.npy", numpy::array({4, 3}));
        file.read();
        file.rewrite(numpy::array({4, 3, 2}).substr(0, 140));
        QCOMPARE(file.read(), "loss 0:4 1:3");
        QCOMPARE(file.problems(), "");
        file.read(2 * settleSeconds);
        QCOMPARE(file.problems(), "it is cut short after 1 of its 3 values");
    }

    void readsTheSameHoweverItWasCut()
    {
        QCOMPARE(cuttingFault("loss.npy", numpy::array({4.5, 3.5})), "");
        QCOMPARE(cuttingFault("evaluations.npz", evaluations()), "");
    }
};

STEPWATCH_TEST(ArraysTest)
#include "arrays_test.moc"
