#include "stepwatch/formats/metric_table.h"
#include "stepwatch/series/smoothing.h"
#include "tests/support/test_registry.h"

#include <map>
#include <random>

using namespace stepwatch;

namespace {

using Points = std::vector<Point>;

constexpr Step lowestStep = std::numeric_limits<Step>::min();
constexpr Step highestStep = std::numeric_limits<Step>::max();

bool holdsExactly(const Series& series, std::span<const Point> points)
{
    bool same = series.size() == points.size();
    for (std::size_t i = 0; same && i < points.size(); ++i) {
        const Point point = series.at(i);
        same = point.step == points[i].step && sameValue(point.value, points[i].value) &&
               sameValue(point.time, points[i].time);
    }
    return same;
}

/// The resume rule, written for plainness.
struct NaiveHistory {
    Points live;
    std::vector<Points> abandoned;

    std::size_t below(Step step) const { return std::ranges::lower_bound(live, step, {}, &Point::step) - live.begin(); }

    void abandonFrom(Step step)
    {
        const std::size_t kept = below(step);
        if (kept < live.size())
            abandoned.emplace_back(live.begin() + static_cast<std::ptrdiff_t>(kept), live.end());
        live.resize(kept);
    }

    void add(const Point& point)
    {
        if (!live.empty() && live.back().step == point.step)
            live.pop_back();
        abandonFrom(point.step);
        live.push_back(point);
    }
};

/// Training that mostly goes on, sometimes repeats a step and sometimes goes back, given to the store and the model.
struct RandomTraining {
    explicit RandomTraining(int seed) : random(seed), timed(seed % 2 == 0), uneven(seed % 3 == 0) {}

    std::size_t below(std::size_t bound) { return random() % bound; }

    void advance(std::size_t events)
    {
        for (; events > 0; --events) {
            const std::size_t dice = below(3000);
            if (dice < 3)
                step -= static_cast<Step>(below(2000));
            else if (dice > 100)
                step += uneven ? static_cast<Step>(1 + below(4) * below(50)) : 5;
            if (dice == 0) {
                builder.abandonFrom(step);
                model.abandonFrom(step);
                continue;
            }
            // Whole values add up exactly in any order.
            const double value = dice % 97 == 0 ? notANumber : dice % 89 == 0 ? -infinity : double(below(100'000));
            const Point point{step, value, timed ? double(events) : notANumber};
            builder.add(point);
            model.add(point);
        }
    }

    std::mt19937_64 random;
    bool timed;
    bool uneven;
    Step step = -100;
    SeriesBuilder builder;
    NaiveHistory model;
};

void addSeedRows()
{
    QTest::addColumn<int>("seed");
    for (int seed = 1; seed <= 12; ++seed)
        QTest::addRow("seed %d", seed) << seed;
}

Series sampled(Step count, Step stride, const std::function<double(Step)>& valueAt)
{
    SeriesBuilder builder;
    for (Step i = 0; i < count; ++i)
        builder.add({i * stride, valueAt(i)});
    return builder.snapshot().points;
}

} // namespace

class SeriesTest : public QObject {
    Q_OBJECT

private slots:

    void snapshotsMatchTheModelAndNeverChange_data() { addSeedRows(); }

    void snapshotsMatchTheModelAndNeverChange();

    void queriesMatchTheModel_data() { addSeedRows(); }

    void queriesMatchTheModel();

    void overwritingLeavesOtherStepsAlone_data() { addSeedRows(); }

    void overwritingLeavesOtherStepsAlone();
    void anAppendSharesAllThatCameBefore();
    void extremeStepsAreKeptAndFound();
    void oneSpikeInAMillionIsInEverySummaryAroundIt();
    void aResumeIsCountedOncePerRun();
    void anUnchangedMetricKeepsItsPointer();
    void aLooseSummaryCoversItsRangeAndLittleMore();
    void theSmoothingWindowLooksBackAtAnEighthAtMost();
    void truncatingEqualsSlicing();
};

void SeriesTest::snapshotsMatchTheModelAndNeverChange()
{
    QFETCH(int, seed);
    RandomTraining training(seed);
    std::vector<std::pair<History, NaiveHistory>> snapshots;
    for (int i = 0; i < 24; ++i) {
        training.advance(i % 2 == 0 ? training.below(700) : 1);
        snapshots.emplace_back(training.builder.snapshot(), training.model);
    }
    const auto* before = &snapshots.front();
    for (const auto& snapshotAndModel : snapshots) {
        const auto& [history, model] = snapshotAndModel;
        QVERIFY(holdsExactly(history.points, model.live));
        QCOMPARE(history.abandoned.size(), model.abandoned.size());
        for (std::size_t branch = 0; branch < model.abandoned.size(); ++branch)
            QVERIFY(holdsExactly(history.abandoned[branch], model.abandoned[branch]));
        const std::size_t shared = history.points.sharedPrefix(before->first.points);
        QVERIFY(shared <= std::min(model.live.size(), before->second.live.size()));
        for (std::size_t i = 0; i < shared; ++i)
            QVERIFY(model.live[i].step == before->second.live[i].step &&
                    sameValue(model.live[i].value, before->second.live[i].value));
        before = &snapshotAndModel;
    }
}

void SeriesTest::queriesMatchTheModel()
{
    QFETCH(int, seed);
    RandomTraining training(seed);
    training.advance(12'000);
    const Series series = training.builder.snapshot().points;
    const Points& live = training.model.live;
    for (int query = 0; query < 25; ++query) {
        const std::size_t from = query == 0 ? 0 : training.below(live.size());
        const std::size_t to = query == 0 ? live.size() : from + training.below(live.size() - from + 1);
        const std::span part = std::span(live).subspan(from, to - from);
        Summary expected;
        for (const Point& point : part)
            expected.add(point.value);
        const Summary summary = series.summarise(from, to);
        QVERIFY(summary.min == expected.min && summary.max == expected.max && summary.sum == expected.sum);
        QCOMPARE(summary.finite, expected.finite);
        QVERIFY(holdsExactly(series.slice(from, to), part));
        for (const Step step : {live[from].step - 1, live[from].step, live[from].step + 1, live.back().step + 1}) {
            QCOMPARE(series.lowerBound(step), training.model.below(step));
            QCOMPARE(series.upperBound(step), training.model.below(step + 1));
        }
        Series rejoined = series.slice(0, from);
        rejoined.extend(series.slice(from, to));
        QVERIFY(holdsExactly(rejoined, std::span(live).first(to)));
    }
}

void SeriesTest::overwritingLeavesOtherStepsAlone()
{
    QFETCH(int, seed);
    std::mt19937_64 random(seed);
    SeriesBuilder builder;
    std::map<Step, double> model;
    for (int i = 0; i < 600; ++i) {
        const auto step = static_cast<Step>(random() % 40);
        const std::optional<double> value = random() % 4 == 0 ? std::nullopt : std::optional(double(random() % 3));
        const auto old = model.find(step);
        const bool replacesLast = value && old != model.end() && step == model.rbegin()->first;
        QCOMPARE(builder.overwrite(step, value), old != model.end() && old->second != value && !replacesLast);
        model.erase(step);
        if (value)
            model[step] = *value;
        Points expected;
        for (const auto& [at, held] : model)
            expected.push_back({at, held});
        if (i % 10 == 0)
            QVERIFY(holdsExactly(builder.snapshot().points, expected));
    }
    for (const Series& branch : builder.snapshot().abandoned) {
        for (std::size_t i = 1; i < branch.size(); ++i)
            QVERIFY(branch.step(i - 1) < branch.step(i));
    }
}

void SeriesTest::anAppendSharesAllThatCameBefore()
{
    SeriesBuilder builder;
    for (Step step = 0; step < 256; ++step)
        builder.add({step, 1});
    const Series before = builder.snapshot().points;
    builder.add({255, 2});
    const Series repeated = builder.snapshot().points;
    builder.add({256, 3});
    QCOMPARE(repeated.sharedPrefix(before), 255U);
    QCOMPARE(builder.snapshot().points.sharedPrefix(repeated), 256U);
    builder.add({100, 4});
    QCOMPARE(builder.snapshot().points.sharedPrefix(repeated), 100U);
    QCOMPARE(before.back().value, 1.0);
}

void SeriesTest::extremeStepsAreKeptAndFound()
{
    Points points{{lowestStep, 1}};
    for (Step step = -20; step < 20; ++step)
        points.push_back({step * (Step(1) << 33), 1});
    points.insert(points.end(), {{highestStep - 1, 1}, {highestStep, 1}});
    SeriesBuilder builder;
    for (const Point& point : points)
        builder.add(point);
    const Series series = builder.snapshot().points;
    QVERIFY(holdsExactly(series, points));
    for (std::size_t i = 0; i < points.size(); ++i) {
        QCOMPARE(series.lowerBound(points[i].step), i);
        QCOMPARE(series.upperBound(points[i].step), i + 1);
        QVERIFY(smoothingStart(series, i, highestStep) <= i);
    }
}

void SeriesTest::oneSpikeInAMillionIsInEverySummaryAroundIt()
{
    constexpr std::size_t spike = 654'321;
    const Series series = sampled(1'000'000, 1, [](Step i) { return i == spike ? 9.0 : 1.0; });
    for (std::size_t reach = 1; reach < spike; reach *= 3)
        QCOMPARE(series.summarise(spike - reach, std::min(spike + reach, series.size())).max, 9.0);
    QCOMPARE(series.summarise(0, spike).max, 1.0);
    QCOMPARE(series.summarise(spike + 1, series.size()).max, 1.0);
}

void SeriesTest::aResumeIsCountedOncePerRun()
{
    MetricTable table;
    for (const Step step : {50, 100, 150, 150, 100, 110}) {
        table.add("loss", {step, 1});
        table.add("lr", {step, 1});
    }
    QCOMPARE(table.resumes().size(), 1U);
    QCOMPARE(table.resumes()[0].step, 100);
    QCOMPARE(table.resumes()[0].reached, 150);
    const MetricPtr loss = table.snapshot().front();
    QVERIFY(holdsExactly(loss->points, Points{{50, 1}, {100, 1}, {110, 1}}));
    QVERIFY(holdsExactly(loss->abandoned.at(0), Points{{100, 1}, {150, 1}}));
}

void SeriesTest::anUnchangedMetricKeepsItsPointer()
{
    MetricTable table;
    table.add("a", {1, 1});
    table.add("b", {1, 1});
    const std::vector<MetricPtr> before = table.snapshot();
    table.add(" b ", {2, 1});
    QVERIFY(table.snapshot().at(0) == before[0]);
    QCOMPARE(table.snapshot().at(1)->points.size(), 2U);
}

void SeriesTest::aLooseSummaryCoversItsRangeAndLittleMore()
{
    std::mt19937_64 random(7);
    const Series series = sampled(100'000, 1, [&](Step) {
        return random() % 9000 == 0 ? notANumber : random() % 3000 == 0 ? 1e6 : double(random() % 1000);
    });
    int loose = 0;
    for (int round = 0; round < 3000; ++round) {
        const std::size_t from = random() % series.size();
        const std::size_t to = std::min(series.size(), from + 1 + random() % 4000);
        const std::size_t slack = (to - from) / 4;
        const Summary exact = series.summarise(from, to);
        const Summary widest = series.summarise(from - std::min(from, slack), std::min(series.size(), to + slack));
        const Summary summary = series.summariseLoosely(from, to, slack);
        QCOMPARE(summary.finite, exact.finite);
        QVERIFY(summary.min <= exact.min && summary.max >= exact.max);
        QVERIFY(summary.min >= widest.min && summary.max <= widest.max);
        QVERIFY(exact.finite == 0 || summary.max - summary.min <= 2 * (exact.max - exact.min));
        loose += summary.sum != exact.sum ? 1 : 0;
    }
    QVERIFY(loose > 100);
}

void SeriesTest::theSmoothingWindowLooksBackAtAnEighthAtMost()
{
    const Series dense = sampled(2000, 1, [](Step) { return 1.0; });
    QCOMPARE(smoothingStart(dense, 1999, 100), 1900U);
    QCOMPARE(smoothingStart(dense, 160, 100), 140U);
    QCOMPARE(smoothingStart(dense, 1999, 1), 1999U);
    const Series evaluations = sampled(100, 500, [](Step) { return 1.0; });
    QCOMPARE(smoothingStart(evaluations, 99, 199), 99U);
}

void SeriesTest::truncatingEqualsSlicing()
{
    const Series whole = sampled(30, 1, [](Step i) { return double(i); });
    for (std::size_t count = 0; count <= 25; ++count) {
        Series pieced = whole.slice(0, 10);
        pieced.extend(whole.slice(15, 30));
        const Series slice = pieced.slice(0, count);
        pieced.truncate(count);
        QCOMPARE(pieced.size(), count);
        QCOMPARE(pieced.summarise().sum, slice.summarise().sum);
    }
}

STEPWATCH_TEST(SeriesTest)
#include "series_test.moc"
