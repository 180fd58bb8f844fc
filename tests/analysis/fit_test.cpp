#include "stepwatch/analysis/fit/run_fits.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

using FitData = std::vector<PowerLawFit::Datum>;

double valueOfLaw(const PowerLaw& law, double x)
{
    return law.e + law.a * std::pow(x, -law.alpha);
}

FitData pointsOf(const PowerLaw& law, int count, const std::function<double()>& noise)
{
    FitData data;
    for (int i = 0; i < count; ++i)
        data.push_back({std::pow(10.0, i), valueOfLaw(law, std::pow(10.0, i)) + noise(), std::to_string(i)});
    return data;
}

} // namespace

class FitTest : public QObject {
    Q_OBJECT

private slots:

    void recoversALadder()
    {
        const RunFit result = fitRuns(plantedLadder(), {"loss", "flops", false, 1e22}).fits.at(0);
        QVERIFY(std::abs(result.fit.law().e - 1.7) < 0.002 && std::abs(result.fit.law().alpha - 0.14) < 0.001);
        const double truth = 1.7 + 400 * std::pow(1e22, -0.14);
        QVERIFY(result.prediction->low < truth && truth < result.prediction->high &&
                result.prediction->high - truth < 0.002);
        QVERIFY(result.warnings.empty());
    }

    /// Dey et al., "Cerebras-GPT" (arXiv 2304.03208): the Pile test losses of their Table 3, and their equation 1.
    void agreesWithAPublishedLaw()
    {
        const FitData data{{2.6e18, 2.608}, {1.3e19, 2.349}, {6.1e19, 2.181}, {2.8e20, 1.997},
                           {1.1e21, 1.834}, {6.3e21, 1.704}, {2.3e22, 1.572}};
        const PowerLaw published{0.5066, std::pow(5.984e22, 0.0737), 0.0737};
        const PowerLaw ours = PowerLawFit::through(data, false)->law();
        QVERIFY(std::abs(ours.e - published.e) < 0.01 && std::abs(ours.alpha - published.alpha) < 0.001);
        for (const PowerLawFit::Datum& datum : data)
            QVERIFY(std::abs(valueOfLaw(ours, datum.x) / valueOfLaw(published, datum.x) - 1) < 0.001);
        const Estimate largest = PowerLawFit::through({data.begin(), data.end() - 1}, false)->predict(2.3e22);
        QVERIFY(largest.low < 1.572 && 1.572 < largest.high);
    }

    void theIntervalCoversNineteenInTwenty_data()
    {
        QTest::addColumn<int>("count");
        for (const int count : {5, 8, 12})
            QTest::addRow("%d points", count) << count;
    }

    void theIntervalCoversNineteenInTwenty()
    {
        QFETCH(int, count);
        std::mt19937 random(count);
        std::normal_distribution noise(0.0, 0.004);
        const PowerLaw law{1.7, 3, 0.15};
        const double x = std::pow(10.0, count);
        int covered = 0;
        for (int trial = 0; trial < 500; ++trial) {
            const Estimate estimate =
                PowerLawFit::through(pointsOf(law, count, [&] { return noise(random); }), false)->predict(x);
            const double next = valueOfLaw(law, x) + noise(random);
            covered += estimate.low <= next && next <= estimate.high ? 1 : 0;
        }
        QVERIFY2(covered >= 460 && covered <= 492, std::to_string(covered).c_str());
    }

    void anOutlierIsNamedAndHardlyCounts()
    {
        double sign = 1;
        FitData data = pointsOf({1.7, 3, 0.15}, 10, [&] { return (sign = -sign) * 0.002; });
        data[4].y += 0.3;
        const PowerLawFit fit = PowerLawFit::through(data, false).value();
        QVERIFY(std::abs(fit.law().e - 1.7) < 0.02);
        QCOMPARE(fit.warnings().back(), "far from the law, and given less weight: 4");
    }

    void refusesWhatItCannotKnow()
    {
        const auto refusalOf = [](const FitData& data) { return PowerLawFit::through(data, false).error().message; };
        QVERIFY(contains(refusalOf({{1, 3}, {10, 2}, {100, 1.5}, {100, 1.6}}), "there are 3"));
        QVERIFY(contains(refusalOf({{1, 3}, {10, 1}, {100, 3}, {1e3, 1}, {1e4, 3}, {1e5, 1}}), "follow no power law"));
        QVERIFY(contains(refusalOf({{1, 3}, {10, 3}, {100, 3}, {1e3, 3}}), "the same value"));
        const PowerLawFit straight =
            PowerLawFit::through({{1, 5}, {10, 4.01}, {100, 2.99}, {1e3, 2.01}, {1e4, 1}}, false).value();
        QVERIFY(contains(straight.warnings().at(0), "not settled"));
        QVERIFY(straight.warningFor(1e7).empty() && contains(straight.warningFor(1e12), "beyond the points"));
    }

    void alongARunItCoversTheTrueEnd()
    {
        const auto truth = [](Step step) { return 2.2 + 8.6 / std::pow(1 + static_cast<double>(step) / 40, 0.62); };
        int covered = 0;
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            std::normal_distribution noise(0.0, 0.03);
            const RunPtr run =
                MadeRun("a").add("loss", 1, 4000, [&](Step step) { return truth(step) + noise(random); }).snapshot();
            const Estimate end = fitAlong(run->find("loss")->points, {})->predict(10'000);
            covered += end.low <= truth(10'000) && truth(10'000) <= end.high && end.high - end.low < 0.2 ? 1 : 0;
        }
        QVERIFY2(covered >= 36, std::to_string(covered).c_str());
    }
};

STEPWATCH_TEST(FitTest)
#include "fit_test.moc"
