#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

class MetricTableTest : public QObject {
    Q_OBJECT

private slots:

    void abandonsOnlyOnEvidence_data()
    {
        QTest::addColumn<QString>("logged");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("superseded");
        QTest::addColumn<int>("resumes");
        const auto row = [](const char* name, const QString& logged, const QString& points, const QString& superseded,
                            int resumes) { QTest::newRow(name) << logged << points << superseded << resumes; };
        row("a later value supersedes", "a:1:9 a:1:8 a:2:7", "a 1:8 2:7", "1:9", 0);
        row("an equal one is only a copy", "a:1:9 a:1:9", "a 1:9", "", 0);
        row("a stray step leaves the curve alone", "a:1:9 a:2:8 a:3:7 a:1:5 a:4:6", "a 1:9 2:8 3:7 4:6", "1:5", 0);
        row("also at the end", "a:1:9 a:2:8 a:1:5", "a 1:9 2:8", "1:5", 0);
        row("a late point goes to its place", "a:10:9 a:30:7 a:20:8 a:40:6", "a 10:9 20:8 30:7 40:6", "", 0);
        row("newest first", "a:4:6 a:3:7 a:2:8 a:1:9", "a 1:9 2:8 3:7 4:6", "", 0);
        row("going over steps again is a resume", "a:1:9 a:2:8 a:3:7 a:2:4 a:3:3", "a 1:9 2:4 3:3 (2:8 3:7)", "", 1);
        row("also between the old steps", "a:10:9 a:20:8 a:30:7 a:15:4 a:25:3", "a 10:9 15:4 25:3 (20:8 30:7)", "", 1);
        row("an evaluation that opens the resume goes back with it",
            "a:1:9 val_b:1:9 a:2:8 a:3:7 val_b:3:7 val_b:1:5 a:2:4 a:3:3",
            "a 1:9 2:4 3:3 (2:8 3:7); val_b 1:5 (1:9 3:7)", "", 1);
        row("a silent metric catches up", "a:1:9 a:2:8 a:4:7 b:4:7 a:2:4 a:3:3 b:3:1",
            "a 1:9 2:4 3:3 (2:8 4:7); b 3:1 (4:7)", "", 1);
        row("validation is no evidence", "a:3:9 val_b:1:9 val_b:2:8 val_b:3:7 val_b:1:4 val_b:2:3 val_b:3:2",
            "a 3:9; val_b 1:4 2:3 3:2", "1:9 2:8 3:7", 0);
        row("unless there is nothing else", "val_b:1:9 val_b:2:8 val_b:1:4 val_b:2:3", "val_b 1:4 2:3 (1:9 2:8)", "",
            1);
        row("nor is the epoch", "a:3:9 epoch:1:0 epoch:3:1 epoch:1:0 epoch:2:0", "a 3:9; epoch 1:0 2:0 3:1", "", 0);
        row("a restart abandons the whole attempt", "a:1:9 a:2:8 a:5:7 b:5:7 a:1:4 a:2:3",
            "a 1:4 2:3 (1:9 2:8 5:7); b  (5:7)", "", 1);
        row("even the steps before those that come again", "a:1:9 b:3:8 a:5:7 b:5:7 a:1:4 a:2:3 a:5:2 b:5:1",
            "a 1:4 2:3 5:2 (1:9 5:7); b 5:1 (3:8 5:7)", "", 1);
        row("but not a metric that rises on by another count", "a:1:9 a:5:7 b:100:7 a:1:4 a:2:3 b:200:1",
            "a 1:4 2:3 (1:9 5:7); b 100:7 200:1", "", 1);
    }

    void abandonsOnlyOnEvidence()
    {
        QFETCH(QString, logged);
        Contents contents;
        MetricTable& metrics = contents.parsedRun().metrics;
        for (const QString& item : logged.split(' ')) {
            const QStringList parts = item.split(':');
            metrics.add(parts[0].toStdString(), {parts[1].toLongLong(), parts[2].toDouble()});
            metrics.snapshot();
        }
        QStringList superseded;
        for (const MetricPtr& metric : metrics.snapshot()) {
            for (const Series& part : metric->superseded) {
                for (std::size_t i = 0; i < part.size(); ++i)
                    superseded << QString("%1:%2").arg(part.step(i)).arg(part.value(i));
            }
        }
        QTEST(describePoints(contents), "points");
        QTEST(superseded.join(' '), "superseded");
        QTEST(static_cast<int>(metrics.resumes().size()), "resumes");
    }

    void aRedrawIsNotKept()
    {
        MetricTable metrics;
        metrics.redraw(metrics.idOf("loss"), {1, 9});
        metrics.redraw(metrics.idOf("loss"), {1, 8});
        const MetricHistory& loss = *metrics.snapshot().front();
        QVERIFY(loss.points.value(0) == 8 && loss.superseded.empty() && loss.repeated == 1 && loss.numbers == 2);
    }

    void keepsEveryValueWhateverTheOrder()
    {
        for (unsigned seed = 1; seed <= 200; ++seed) {
            std::mt19937 random(seed);
            MetricTable metrics;
            constexpr int values = 300;
            Step step = 0;
            for (int value = 0; value < values; ++value) {
                step = random() % 12 == 0 ? static_cast<Step>(random() % 40) : step + static_cast<Step>(random() % 3);
                metrics.add(std::array{"loss", "lr", "val_loss"}.at(random() % 3), {step, static_cast<double>(value)});
                if (random() % 100 == 0)
                    metrics.abandonFrom(step / 2);
            }
            std::multiset<double> kept;
            for (const MetricPtr& metric : metrics.snapshot()) {
                std::vector<Series> all = metric->abandoned;
                all.push_back(metric->points);
                const std::size_t rising = all.size();
                all.insert(all.end(), metric->superseded.begin(), metric->superseded.end());
                for (std::size_t which = 0; which < all.size(); ++which) {
                    for (std::size_t i = 0; i < all[which].size(); ++i) {
                        kept.insert(all[which].value(i));
                        QVERIFY(i == 0 || which >= rising || all[which].step(i - 1) < all[which].step(i));
                    }
                }
            }
            QVERIFY2(kept.size() == values && std::ranges::adjacent_find(kept) == kept.end(),
                     qPrintable(QString::number(seed)));
        }
    }
};

STEPWATCH_TEST(MetricTableTest)
#include "metric_table_test.moc"
