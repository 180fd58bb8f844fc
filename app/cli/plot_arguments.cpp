#include "app/cli/plot_arguments.h"

#include "app/cli/options.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

void PlotArguments::addTo(CLI::App& command)
{
    view.addTo(command);
    const auto takeSize = [this](const std::string& text) {
        const Result<FigureStyle::Size> size = FigureStyle::Size::parse(text);
        if (!size)
            throw CLI::ValidationError("--size", size.error().message);
        style.size = *size;
    };
    const auto checkKind = [](const std::string& path) {
        return path == "-" || isOneOf(extensionOf(path), {"png", "svg", "pdf"})
                   ? ""
                   : path + ": name the figure .png, .svg or .pdf";
    };
    // CLI11 would take an empty text for none.
    const auto addLabel = [&](const std::string& option, std::optional<std::string>& label, const std::string& help) {
        command.add_option_function<std::string>(
            option, [&label](const std::string& text) { label = text; }, help);
    };
    command.add_option_function<std::string>("--size", takeSize, "Of the whole figure: 85x60mm, or 1200x800 in pixels")
        ->type_name("WxH");
    command.add_option("--font-size", style.fontSize, "In points")
        ->check(CLI::Range(FigureStyle::smallestFont, FigureStyle::largestFont).description(""))
        ->type_name("POINTS");
    addLabel("--title", style.title, "In place of each chart's own; an empty one leaves it out");
    addLabel("--x-label", style.xLabel, "The same for the x axis");
    addLabel("--y-label", style.yLabel, "The same for the y axis");
    addChoiceOption(
        command, "--legend", FigureStyle::legendNames,
        [this](std::size_t place) { legend = static_cast<FigureStyle::Legend>(place); }, "Where the legend goes");
    addListOption(command, "--rename", renames,
                  "What the legend says for a run, a group or a metric, as in 'lr=0.1=Ours'; may be repeated")
        ->type_name("NAME=TEXT");
    command.add_option("-o,--output", output, "A .png, .svg or .pdf file, or - for SVG on standard output")
        ->required()
        ->transform(localPlace())
        ->check(CLI::Validator(checkKind, ""))
        ->type_name("FIGURE");
}

FigureStyle PlotArguments::styleOver(const FigureStyle& kept) const
{
    FigureStyle result = style;
    result.size = style.size ? style.size : kept.size;
    result.fontSize = style.fontSize ? style.fontSize : kept.fontSize;
    result.legend = legend.value_or(kept.legend);
    result.legendTexts = kept.legendTexts;
    return result;
}

} // namespace stepwatch::cli
