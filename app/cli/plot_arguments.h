#pragma once

#include "app/cli/view_input.h"

namespace stepwatch::cli {

/// The options of `stepwatch plot`. The command checks them, and hands them on to the window's program if that draws.
struct PlotArguments {
    ViewInput view;
    FigureStyle style;
    std::optional<FigureStyle::Legend> legend;
    std::vector<std::string> renames; ///< Each is `NAME=TEXT`, which only the legend's entries can split.
    std::string output;

    void addTo(CLI::App& command);
    /// Returns the workspace's style `kept`, overridden by the options that were given.
    FigureStyle styleOver(const FigureStyle& kept) const;
};

} // namespace stepwatch::cli
