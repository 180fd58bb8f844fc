#include "stepwatch/export/report/svg_chart.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"
#include "ui/charts/curve_layer.h"
#include "ui/charts/shape_painter.h"

#include <QSvgRenderer>

using namespace stepwatch;
using namespace stepwatch::testing;

/// The report, a figure and the window must draw a chart alike.
class BackEndsTest : public QObject {
    Q_OBJECT

private slots:

    void allDrawTheSamePicture_data()
    {
        QTest::addColumn<int>("steps");
        QTest::addColumn<int>("smoothing");
        QTest::addColumn<int>("resumes");
        QTest::newRow("dense and smoothed") << 20'000 << 500 << 1;
        QTest::newRow("dense and raw") << 20'000 << 1 << 1;
        QTest::newRow("sparse and smoothed") << 40 << 5 << 1;
        QTest::newRow("sparse and raw, with many resumes") << 40 << 1 << 12;
    }

    void allDrawTheSamePicture()
    {
        QFETCH(int, steps);
        QFETCH(int, smoothing);
        QFETCH(int, resumes);
        PlottedChart chart = plotted(steps, smoothing);
        using enum ChartMark::Kind;
        for (const auto& [kind, share] : {std::pair(Policy, 0.2), {ChartMark::Kind::Command, 0.3}, {Incident, 0.4}})
            chart.content.marks.push_back({kind, share * steps, nthColour(0)});
        for (int i = 0; i < resumes; ++i)
            chart.content.marks.push_back({Resume, (0.6 + 0.02 * i) * steps, nthColour(1)});

        QImage figure = blank();
        {
            QPainter painter(&figure);
            painter.setRenderHint(QPainter::Antialiasing);
            ui::paintShapes(painter, {}, drawingOf(chart.plot, chart.content.marks, {}).shapes, theme());
        }
        QImage window;
        ui::paintCurveLayer(window, chart.plot, drawingOf(chart.plot, chart.content.marks, {.isForSpanPainter = true}),
                            theme(), false);

        QVERIFY(greatestDifference(figure, blank()) > 80);
        const bool isDense = chart.plot.curves[0].trace.dense;
        // The report rounds places to a tenth of a pixel, which shifts the dashes along a dense line.
        QCOMPARE_LE(greatestDifference(figure, insideOfReport(chart)), isDense ? 12 : 4);
        // The span painter only approximates joins, so its spikes are thinner.
        QCOMPARE_LE(greatestDifference(figure, window), isDense ? 32 : 6);
    }

    void theReportGivesTheValuesThatAreOffTheScale()
    {
        PlottedChart chart = plotted(40, 1);
        chart.plot.offScale = {{.x = 100, .extreme = 421}};
        QVERIFY(contains(figureMarkup(chart, {}), ">421</text>"));
    }

private:
    /// Five runs, of which the first has a spike and ends in values that are not finite.
    static PlottedChart plotted(int steps, int smoothing)
    {
        std::vector<ShownRun> runs;
        for (int place = 0; place < 5; ++place) {
            const auto loss = [=](Step step) {
                const double share = static_cast<double>(step) / steps;
                if (place == 0 && share > 0.9)
                    return notANumber;
                return place == 0 && step == steps / 2 ? 100 : place + 2 - share + (step % 2 == 0 ? 0.1 : -0.1);
            };
            runs.push_back({MadeRun(std::to_string(place)).add("loss", 1, steps, loss).snapshot(), nthColour(place)});
        }
        PlottedChart chart =
            plotChart(Chart::of({"loss"}), runs, {.smoothing = Smoothing::mean(smoothing)}, svgPlotSize);
        chart.plot.curves.at(1).dashes = 1;
        chart.plot.curves.at(2).abandoned = true;
        return chart;
    }

    /// With no visible grid.
    static ui::Theme theme()
    {
        ui::Theme plain = ui::Theme::light();
        plain.card = plain.grid = Qt::white;
        return plain;
    }

    static QImage blank()
    {
        QImage image(svgPlotSize.columns, svgPlotSize.rows, QImage::Format_RGB32);
        image.fill(Qt::white);
        return image;
    }

    static QImage insideOfReport(const PlottedChart& chart)
    {
        const std::string markup = figureMarkup(chart, {});
        const std::size_t start = markup.find("<svg width=");
        QSvgRenderer svg(QByteArray::fromStdString(markup.substr(start, markup.find("</svg>", start) + 6 - start)));
        QImage image = blank();
        QPainter painter(&image);
        svg.render(&painter);
        return image;
    }

    /// In any channel of the mean colours of any square of 8 by 8 pixels.
    static int greatestDifference(const QImage& a, const QImage& b)
    {
        const auto reduced = [](const QImage& image) {
            return image.scaled(image.size() / 8, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        };
        const QImage first = reduced(a);
        const QImage second = reduced(b);
        int greatest = 0;
        for (qsizetype i = 0; i < first.sizeInBytes(); ++i)
            greatest = std::max(greatest, std::abs(first.constBits()[i] - second.constBits()[i]));
        return greatest;
    }
};

STEPWATCH_TEST(BackEndsTest)
#include "back_ends_test.moc"
