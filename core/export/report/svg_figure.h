#pragma once

#include "stepwatch/export/presentation.h"

namespace stepwatch {

/// A presentation's charts as one SVG document, drawn with no Qt.
///
/// It needs no other file, and has no script, style sheet or id, so any number of them can stand in one page. It is
/// dark on white. A page recolours it by `color`, and by the classes that `plotElements` names.
struct SvgFigure {
    static constexpr std::size_t mostPanels = 24;
    /// Runs times panels, since a curve takes up to 15 kB. Further runs are left out, unless the runs are grouped.
    static constexpr std::size_t mostCurves = 500;

    std::string svg;
    std::vector<std::string> warnings = {}; ///< What the figure leaves out, and why.
    bool isBlank = true;                    ///< No panel has anything to show.

    /// A legend lies below its panel, unless the style has none. Pictures, tables, texts and sounds are left out.
    /// Each of `renames` is as for `parseLegendText`. Fails for one that fits no entry, or for too many panels.
    static Result<SvgFigure> of(const Presentation& presentation, FigureStyle style = {},
                                std::span<const std::string> renames = {});
};

} // namespace stepwatch
