#pragma once

#include "stepwatch/plot/shown_run.h"
#include "stepwatch/plot/trace.h"

namespace stepwatch {

/// A place in a drawing, from its top left corner.
struct Vertex {
    double x = 0;
    double y = 0;
    bool joined = true; ///< To the vertex before. Otherwise it starts a new path, as the first always does.
};

struct Extent {
    double width = 0;
    double height = 0;
};

struct Ink {
    std::optional<Colour> colour = {}; ///< Nothing for the theme's colour of text.
    double opacity = 1;
    bool isBackground = false; ///< The colour of the card or page, in place of `colour`.

    Ink faded(double share) const { return {colour, opacity * share, isBackground}; }
};

/// One thing that a chart draws. A back end paints a list of these in order, and decides nothing about their looks.
struct Shape {
    enum class Kind {
        Line,  ///< Open paths with round joins. Their ends are round, unless they have dashes.
        Area,  ///< Filled paths, with an outline of `width` in the same ink.
        Dots,  ///< A disc of diameter `width` on each vertex.
        Label, ///< `text`, centred in the box between two vertices.
        /// These three stand for parts of a dense `trace`, and have no vertices. Only the span painter asks for them.
        DenseBand,
        DenseLine, ///< With its spikes.
        DenseSpikes,
    };

    Kind kind = Kind::Line;
    Ink ink = {};
    double width = 0;
    std::vector<double> dashes = {}; ///< The lengths of dash, gap, dash, gap. Empty for a solid line.
    std::vector<Vertex> vertices = {};
    std::string text = {};
    bool hasRim = false;          ///< A pixel of the background parts each of its dots from those below.
    const Trace* trace = nullptr; ///< Set for the dense kinds, and for a line through a sparse curve's points.
    std::string_view owner = {};  ///< The id of its run, or the name of its group.
    std::string tooltip = {};

    static Shape box(Ink ink, Vertex topLeft, Extent size);

    /// The runs of joined vertices.
    std::vector<std::span<const Vertex>> paths() const;
};

/// The lengths for one of the kindsOfDashes, where a pixel is `pixelRatio` long.
std::vector<double> dashLengths(int dashes, double pixelRatio = 1);

} // namespace stepwatch
