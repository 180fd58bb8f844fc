#pragma once

#include "stepwatch/plot/plot.h"

#include <QColor>
#include <QPen>
#include <QPolygonF>

namespace stepwatch::ui {

/// `dashes` is one of the kindsOfDashes. `width` is in the painter's units, of which a pixel has `pixelRatio`.
QPen dashedPen(const QColor& colour, double width, int dashes, double pixelRatio);

/// How each curve looks, whichever of our painters or Qt's series draws it.

struct CurveStyle {
    QRgb colour;
    int opacity; ///< Out of 256.
    double width;
    double pixelRatio;
    double bandShare; ///< Of the opacity, for the band of a dense curve.
    bool hasLine;     ///< A dense curve that is not smoothed is its band alone.
    bool isInFront;
    int dashes = 0;

    QColor shade(double share = 1) const
    {
        QColor result(colour);
        result.setAlpha(std::min(255, static_cast<int>(opacity * share)));
        return result;
    }

    QPen pen(double scale = 1) const { return dashedPen(shade(), width * scale, dashes, pixelRatio * scale); }

    /// Whether a column lies in a dash, and not in a gap.
    bool inks(int column) const;
};

/// One for each of the plot's curves. If `emphasisedRun` has a curve there, the others are dimmed.
std::vector<CurveStyle> stylesOf(const Plot& plot, double pixelRatio, const std::string& emphasisedRun,
                                 const std::string& pointedRun = {});

using Strokes = std::span<const Trace::Stroke>;

/// The parts of a trace between its breaks.
std::vector<Strokes> stretchesOf(const Trace& trace);

/// What a sparse trace needs beside its line.
struct SparseLook {
    bool isOffPoints = false; ///< Smoothing has moved the line, so the logged points get a faint one.
    bool hasRoomForDots = false;

    static SparseLook of(const Trace& trace, double pixelRatio);

    double dotShare() const { return isOffPoints ? 0.5 : 1; }

    double dotWidth() const { return isOffPoints ? 3 : 4.5; }
};

/// Whether a Qt chart draws it as a series. Qt's are too slow for dense curves, and for very many pieces.
bool suitsQtSeries(const Plot& plot, const PlottedCurve& curve);

/// A point of the line from one stroke to the next. A neighbour far outside the view is brought nearer along it, since
/// painters lose precision out there.
QPointF pointTowards(const Trace::Stroke& stroke, const Trace::Stroke& neighbour, double Trace::Stroke::*row,
                     int columns);
/// The same for a whole stretch.
QPolygonF pointsOf(Strokes strokes, double Trace::Stroke::*row, int columns);

} // namespace stepwatch::ui
