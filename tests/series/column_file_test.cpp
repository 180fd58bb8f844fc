#include "stepwatch/series/series_builder.h"
#include "tests/support/test_registry.h"

#include <cstring>
#include <random>

#include <fcntl.h>

using namespace stepwatch;

namespace {

bool readAlike(const Series& a, const Series& b, std::mt19937& random)
{
    bool same = a.size() == b.size();
    for (std::size_t i = 0; same && i < a.size(); ++i)
        same = a.step(i) == b.step(i) && sameValue(a.value(i), b.value(i)) && sameValue(a.time(i), b.time(i));
    for (int look = 0; same && look < 20 && !a.empty(); ++look) {
        const std::size_t from = random() % a.size();
        const std::size_t to = from + random() % (a.size() - from + 1);
        const Summary first = a.summarise(from, to);
        const Summary second = b.summarise(from, to);
        same = first.min == second.min && first.max == second.max && first.sum == second.sum &&
               first.finite == second.finite;
    }
    return same;
}

} // namespace

class ColumnFileTest : public QObject {
    Q_OBJECT

private slots:

    void pointsReadTheSameWhereverTheyLie()
    {
        std::mt19937 random(7);
        for (int round = 0; round < 12; ++round) {
            const std::shared_ptr<ColumnFile> file = ColumnFile::temporary();
            SeriesBuilder held;
            SeriesBuilder moved;
            std::vector<std::pair<History, History>> snapshots;
            Step step = 0;
            for (int part = 0; part < 10; ++part) {
                step -= random() % 3 == 0 ? static_cast<Step>(random() % 300) : 0;
                const bool isUneven = random() % 2 == 0;
                const bool isTimed = random() % 2 == 0;
                for (std::size_t count = random() % (round == 0 ? 9000 : 600); count > 0; --count) {
                    step += isUneven ? static_cast<Step>(random() % 3) : 1;
                    const Point point{step, random() % 99 == 0 ? notANumber : static_cast<double>(random()),
                                      isTimed ? static_cast<double>(step) : notANumber};
                    held.add(point);
                    moved.add(point);
                }
                const std::array logs{&moved.log()};
                QVERIFY(PointLog::moveTo(*file, logs, random() % 2 == 0));
                QVERIFY(moved.log().held() <= 256);
                snapshots.emplace_back(held.snapshot(), moved.snapshot());
            }
            for (const auto& [expected, actual] : snapshots)
                QVERIFY(readAlike(expected.points, actual.points, random));
        }
    }

    void aFullDiskLeavesThemOnTheHeap()
    {
        ColumnFile full(Descriptor(::open("/dev/full", O_RDWR | O_CLOEXEC)));
        SeriesBuilder builder;
        for (Step step = 0; step < 1000; ++step)
            builder.add({step, static_cast<double>(step)});
        QVERIFY(!PointLog::moveTo(full, std::array{&builder.log()}, true));
        QCOMPARE(builder.log().held(), 1000U);
        QCOMPARE(builder.snapshot().points.value(300), 300);
    }
};

STEPWATCH_TEST(ColumnFileTest)
#include "column_file_test.moc"
