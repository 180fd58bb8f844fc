#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A training script's print statements, chosen at random, and what they printed.
class PrintLoop {
public:
    explicit PrintLoop(unsigned seed) : m_random(seed)
    {
        if (chance(2))
            log += "Namespace(epochs=9, resume=None, eval=False, name='a', lr=0.001)\nFound 5000 images in 2 classes\n";
        const int folds = chance(4) ? 2 + below(2) : 1;
        for (int fold = 1; fold <= folds; ++fold) {
            if (folds > 1)
                print(fmt::format(fmt::runtime(m_foldHeading), fold));
            train(curves.emplace_back());
        }
        if (chance(2))
            print("Training done" + m_gap + pair(pick({"loss", "mean reward"})));
    }

    std::string log;
    std::vector<std::vector<Point>> curves; ///< The curve of `loss` in each run.
    std::size_t numbers = 0;

private:
    enum class Counting {
        Steps,
        StepsInEpochs,
        Epochs,
        EpochHeadings,
        StepHeadings,
        Bar,
        Dictionaries,
        Columns,
        Nothing
    };

    int below(int limit) { return static_cast<int>(m_random() % static_cast<unsigned>(limit)); }

    bool chance(int oneIn) { return below(oneIn) == 0; }

    std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(int(choices.size()))]; }

    std::string number(bool isFlat = false)
    {
        ++numbers;
        const std::string text =
            fmt::format(fmt::runtime(m_numberFormat), isFlat ? 0.5 : (1 + below(9999)) / 1000.0 + 1e-4);
        m_last = parseDouble(trimmed(text)).value();
        return text;
    }

    std::string pair(const std::string& name, bool isFlat = false) { return name + m_mark + number(isFlat); }

    void print(const std::string& line) { log += m_prefix + line + "\n"; }

    static std::string bar(Step count, Step total, const std::string& postfix = {})
    {
        return fmt::format("\r{:3}%|██  | {}/{} [00:01<00:09,  1.00it/s{}]", 100 * count / total, count, total,
                           postfix);
    }

    std::string results(double& loss)
    {
        const std::string first = pair("loss", m_isFlat);
        loss = m_last;
        return first + m_gap + pair(m_otherName);
    }

    /// Prints one line of the main curve, and returns its point. `index` counts such lines from 1.
    Point printTraining(Step index, Step epoch, Step batch)
    {
        Point point{index * m_stride};
        const Step planned = (m_epochs + 1) * m_batches * m_stride;
        switch (m_counting) {
        case Counting::Steps:
            print(fmt::format(fmt::runtime(m_stepFormat), point.step, planned) + m_gap + results(point.value));
            break;
        case Counting::StepsInEpochs:
            print(fmt::format(fmt::runtime(m_nestedFormat), epoch, m_epochs, batch * m_stride, m_batches * m_stride) +
                  m_gap + results(point.value));
            break;
        case Counting::Epochs:
        case Counting::EpochHeadings:
            point.step = index;
            print(fmt::format("Epoch {}/{}", index, planned) +
                  (m_counting == Counting::Epochs ? m_gap : "\n" + m_prefix) + results(point.value));
            break;
        case Counting::StepHeadings:
            print(fmt::format("===== Iteration {} =====", point.step));
            print(results(point.value));
            break;
        case Counting::Bar:
            log += bar(point.step, planned, ", loss=" + number());
            log += bar(point.step, planned, ", loss=" + number(m_isFlat));
            point.value = m_last;
            break;
        case Counting::Dictionaries:
            log += bar(point.step, planned) + "\n{'loss': " + number(m_isFlat);
            point.value = m_last;
            log += fmt::format(", 'epoch': {}.5}}\n", index);
            ++numbers;
            break;
        case Counting::Columns:
            log += index == 1 ? "epoch    loss    accuracy\n" : "";
            log += fmt::format("{:5}  {}", point.step = index, number(m_isFlat));
            point.value = m_last;
            log += "  " + number() + "\n";
            break;
        case Counting::Nothing:
            point.step = m_position++;
            print(results(point.value));
        }
        return point;
    }

    void train(std::vector<Point>& curve)
    {
        // With no count at all, nothing shows that a fold starts again.
        std::vector<Point>& points = m_counting == Counting::Nothing ? curves.front() : curve;
        for (Step epoch = 1, index = 0; epoch <= m_epochs; ++epoch) {
            for (Step batch = 1; batch <= m_batches; ++batch) {
                points.push_back(printTraining(++index, epoch, batch));
                for (int inner = 0; m_hasDebugLines && m_counting == Counting::Steps && inner < 3; ++inner)
                    print(fmt::format("[DEBUG] env step {}", inner) + m_gap + pair("action"));
            }
            log += m_counting == Counting::Bar ? "\n" : "";
            if (!m_validation.empty())
                print(m_validation + pair(m_validation == " " ? "val_loss" : "loss"));
            if (chance(3))
                print("Saving the best model with " + pair("loss"));
            if (chance(3))
                log += "/site-packages/torch/a.py:123: UserWarning: this is deprecated since 2.1.0\n";
        }
        if (&points != &curve)
            curves.pop_back();
    }

    std::mt19937 m_random;
    Counting m_counting = static_cast<Counting>(below(9));
    Step m_epochs = 2 + below(3);
    Step m_batches = 3 + below(3);
    Step m_stride = std::array{1, 10, 250}.at(below(3));
    std::string m_gap = pick({" | ", ", ", "  ", "\t", " - ", "; "});
    std::string m_mark = pick({": ", "=", " ", " = ", ":"});
    std::string m_numberFormat = pick({"{:.4f}", "{:.4e}", "{:8.4f}"});
    std::string m_prefix = pick({"", "", "2026-01-05 10:00:00,250 - INFO - ", "[2026-01-05 10:00:00] ", "INFO:root:"});
    std::string m_stepFormat = pick({"step {0}", "Step: {0:5}", "iter {0}/{1}", "[{0}/{1}]", "global_step={0}"});
    std::string m_nestedFormat =
        pick({"Epoch [{0}/{1}], Step [{2}/{3}]", "epoch {0} batch {2}", "[{0}, {2:5}]", "Epoch: [{0}][{2}/{3}]"});
    std::string m_otherName = pick({"lr", "acc", "grad norm", "tokens/s", "best_acc"});
    std::string m_validation = pick({"", " ", "Validation: ", "[eval] ", "Test set: "});
    std::string m_foldHeading = pick({"Fold {}", "======== fold: {} ========", "Starting run with seed={}"});
    bool m_isFlat = chance(5);
    bool m_hasDebugLines = chance(2);
    Step m_position = 0;
    double m_last = 0;
};

QString describeCurve(const std::vector<Point>& points)
{
    QStringList parts;
    for (const Point& point : points)
        parts << QString("%1:%2").arg(point.step).arg(point.value);
    return parts.join(' ');
}

} // namespace

class PrintLoopsTest : public QObject {
    Q_OBJECT

private slots:

    void theMainCurveIsWholeAndEveryNumberIsCounted_data()
    {
        QTest::addColumn<int>("firstSeed");
        for (int seed = 0; seed < std::max(600, qEnvironmentVariableIntValue("STEPWATCH_PRINT_LOOPS")); seed += 50)
            QTest::addRow("from seed %d", seed) << seed;
    }

    void theMainCurveIsWholeAndEveryNumberIsCounted()
    {
        QFETCH(int, firstSeed);
        for (int seed = firstSeed; seed < firstSeed + 50; ++seed) {
            const PrintLoop loop(static_cast<unsigned>(seed));
            FollowedFile file("train.log", loop.log);
            file.read();
            QVERIFY2(!file.format().isEmpty(), loop.log.c_str());
            QStringList found;
            for (ParsedRun& run : file.contents().parsedRuns) {
                std::vector<Point> points;
                for (const MetricPtr& metric : run.metrics.snapshot()) {
                    for (std::size_t i = 0; metric->name == "loss" && i < metric->points.size(); ++i)
                        points.push_back(metric->points.at(i));
                }
                found << describeCurve(points);
            }
            QStringList printed;
            for (const std::vector<Point>& curve : loop.curves)
                printed << describeCurve(curve);
            const QString ledger = file.ledger();
            const bool isRight = found == printed && ledger.startsWith(QString("%1 numbers").arg(loop.numbers)) &&
                                 !ledger.contains("UNBALANCED") && !ledger.contains("abandoned");
            QVERIFY2(isRight, qPrintable(QString("seed %1: %2 for %3 numbers\nfound %4\nprinted %5\n%6")
                                             .arg(seed)
                                             .arg(ledger)
                                             .arg(loop.numbers)
                                             .arg(found.join(" | ").left(200), printed.join(" | ").left(200),
                                                  loop.log.c_str())));
        }
    }
};

STEPWATCH_TEST(PrintLoopsTest)
#include "print_loops_test.moc"
