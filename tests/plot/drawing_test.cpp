#include "stepwatch/plot/annotations.h"
#include "stepwatch/plot/drawing.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class DrawingTest : public QObject {
    Q_OBJECT

private slots:

    void bandsLieUnderAllLinesAndTheEmphasisedRunOnTop()
    {
        const std::vector<ShownRun> runs{{MadeRun("a").add("loss", 1, 5000, times(1)).snapshot()},
                                         {MadeRun("b").add("loss", 1, 5000, times(2)).snapshot()}};
        const Plot plot = plotChart(Chart::of({"loss"}), runs, {.smoothing = Smoothing::mean(50)}, {100, 100}).plot;
        for (const bool isForSpanPainter : {false, true}) {
            QStringList drawn;
            for (const Shape& shape :
                 drawingOf(plot, {}, {.emphasisedRun = "a", .isForSpanPainter = isForSpanPainter}).shapes) {
                const bool isBand = shape.kind == (isForSpanPainter ? Shape::Kind::DenseBand : Shape::Kind::Area);
                drawn << QString("%1 of %2 at %3")
                             .arg(isBand ? "band" : "line", QString::fromStdString(std::string(shape.owner)))
                             .arg(shape.ink.opacity);
            }
            QCOMPARE(drawn.join(", "), "band of a at 0.2, band of b at 0.05, line of b at 0.25, line of a at 1");
        }
    }

    void aMarkAtTheEndOfTheAxisIsDrawn()
    {
        const std::vector<ChartMark> marks{{ChartMark::Kind::Resume, 1}, {ChartMark::Kind::Resume, 1.01}};
        const std::vector<Shape> shapes = drawingOf({.columns = 100, .rows = 50}, marks, {}).shapes;
        QCOMPARE(shapes.size(), 1U);
        QCOMPARE(shapes[0].vertices.at(0).x, 99.5);
    }

    void labelsAreOneLineAndAvoidEachOther()
    {
        const auto note = [](double x, const char* words) {
            return ChartMark{.kind = ChartMark::Kind::Note, .x = x, .label = words};
        };
        const std::vector marks{note(0.1, " a\n\tb "), note(0.11, "far too long to fit"), note(0.99, "end")};
        const FontMeasure font{10, [](const std::string& text) { return 10.0 * static_cast<double>(text.size()); }};
        QStringList labels;
        for (const Shape& shape : annotationsOf({}, marks, {200, 100}, font)) {
            if (shape.kind == Shape::Kind::Label)
                labels << QString("%1,%2 ").arg(shape.vertices[0].x).arg(shape.vertices[0].y) +
                              QString::fromStdString(shape.text);
        }
        QCOMPARE(labels.join("; "), "24,0 a b; 26,10 far to…; 160,0 end");
    }
};

STEPWATCH_TEST(DrawingTest)
#include "drawing_test.moc"
