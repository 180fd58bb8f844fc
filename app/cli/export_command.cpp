#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/point_selection.h"
#include "app/cli/terminal.h"
#include "stepwatch/export/exporter.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <csignal>

namespace stepwatch::cli {
namespace {

struct ExportArguments : PointSelection {
    std::string layout;
    std::string output;
    bool force = false;
};

volatile std::sig_atomic_t exportInterrupted = 0;

std::string exportMisuse(const ExportArguments& arguments)
{
    if (std::string misuse = arguments.misuse(); !misuse.empty())
        return misuse;
    const ExportFilter& filter = arguments.filter;
    const Layout& layout = *findLayout(arguments.layout);
    if (filter.abandoned && !layout.holdsAbandoned)
        return fmt::format(
            "--abandoned: the {} layout cannot hold two values for one step; use series, jsonl, csv or tsv",
            layout.name);
    if (!filter.config.empty() && !layout.holdsConfigColumns())
        return fmt::format("--config: the {} layout has no columns; use csv, tsv or jsonl", layout.name);
    // Whether the other layouts fill a folder shows only once the runs are read.
    const Result<void> named = layout.files == Layout::Files::OnePerRun
                                   ? Result<void>()
                                   : checkOutputName(arguments.output, layout.fillsFolder(1));
    return named ? "" : named.error().message;
}

bool filtersLeaveNoPoint(const Selection& selection)
{
    const ExportFilter& filter = selection.filter;
    const auto keepsSome = [&](const MetricPtr& metric) {
        return filter.count(metric->points) > 0 || (filter.abandoned && filter.countAbandoned(*metric) > 0);
    };
    const auto hasCurves = [](const SelectedRun& selected) { return selected.run->points > 0; };
    return std::ranges::any_of(selection.runs, hasCurves) &&
           std::ranges::none_of(selection.runs, [&](const SelectedRun& selected) {
               return std::ranges::any_of(selected.metrics, keepsSome);
           });
}

Result<void> writeExport(const Selection& selection, const Layout& layout, const ExportArguments& arguments,
                         const Input& input)
{
    if (arguments.output.empty())
        return exportToStream(selection, layout, writeOutput);
    // Ctrl-C and a file size limit end the export in good order, so that nothing half written stays behind.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        std::signal(signal, [](int) { exportInterrupted = 1; });
    std::signal(SIGXFSZ, SIG_IGN);
    int shown = -1;
    Result<void> done = exportToPath(selection, layout, arguments.output, arguments.force, [&](double share) {
        if (const int percent = static_cast<int>(100 * share); std::exchange(shown, percent) != percent)
            showProgress(fmt::format("writing: {}%", percent));
        return exportInterrupted == 0 && !input.hasLostPoints();
    });
    showProgress({});
    return done;
}

int exportRuns(ExportArguments arguments)
{
    if (isOneOf(arguments.output, {"-", "/dev/stdout"}))
        arguments.output.clear();
    if (arguments.layout.empty())
        arguments.layout = layoutForFile(arguments.output).name;
    if (const std::string misuse = exportMisuse(arguments); !misuse.empty())
        return fail(misuse, Misused);
    const Input input = arguments.read();
    const std::vector<RunPtr>& runs = input.runs;
    const Layout& layout = *findLayout(arguments.layout);
    if (runs.empty() || !(layout.holdsMedia() ? arguments.matchesMedia(runs) : arguments.matchesMetrics(runs)))
        return input.failureStatus();
    Selection selection(runs, arguments.filter);
    if (!selection.configFault.empty())
        return fail("--config: " + selection.configFault);
    selection.notLoaded = input.notLoaded;
    constexpr std::size_t mostNamed = 10;
    std::size_t unread = 0;
    selection.onUnreadItem = [&](const std::string& why) {
        if (++unread <= mostNamed)
            printWarning(why);
    };
    if (arguments.output.empty() && layout.fillsFolder(selection.runs.size()))
        return fail(fmt::format("the {} layout fills a folder here; name one with -o", layout.name), Misused);
    if (layout.holdsMedia() && selection.itemCount() == 0)
        printWarning("these runs have no media that pass the filters, so the index is empty");
    else if (!layout.holdsMedia() && filtersLeaveNoPoint(selection))
        printWarning("no point passes the filters, so the export holds no curves");
    if (const std::string leftOut = describeLeftOut(selection, layout); !leftOut.empty())
        printWarning(leftOut + (layout.holdsAbandoned
                                    ? "; pass --abandoned to include what was rolled back"
                                    : "; pass --abandoned, with another layout, to include what was rolled back"));
    for (const std::string& warning : {std::string(layout.loss), describeLostGaps(selection, layout),
                                       describeMisleadingName(arguments.output, layout)}) {
        if (!warning.empty())
            printWarning(warning);
    }
    if (const Result<void> done = writeExport(selection, layout, arguments, input); !done)
        return input.statusFor(fail(done.error().message));
    if (unread > mostNamed)
        printWarning(counted(unread, "item") + " could not be read; index.json says why for each");
    return input.statusFor(Done);
}

} // namespace

Action defineExport(CLI::App& command)
{
    const auto arguments = std::make_shared<ExportArguments>();
    std::vector<std::string> layouts;
    std::string footer = "Layouts:\n";
    for (const Layout& layout : allLayouts()) {
        layouts.emplace_back(layout.name);
        footer += fmt::format("  {:8}{}\n", layout.name, layout.summary);
    }
    arguments->addTo(command);
    command.add_flag("--abandoned", arguments->filter.abandoned,
                     "Also write the points that were rolled back or superseded");
    command
        .add_option("--config", arguments->filter.config,
                    "Add a column for each of these config keys or globs, or for the keys that are 'differing'")
        ->join(',')
        ->type_name("KEY[,KEY]...");
    command
        .add_option("--layout", arguments->layout,
                    "See below; by default series, or as OUT ends in .csv, .tsv or .jsonl")
        ->type_name("LAYOUT")
        ->transform(oneOf(layouts));
    command
        .add_option("-o,--output", arguments->output,
                    "A file or a folder, in place of standard output; .gz is compressed")
        ->transform(localPlace())
        ->type_name("OUT");
    command.add_flag("--force", arguments->force, "Overwrite OUT");
    command.footer(footer + "\nExamples:\n  stepwatch export runs/ -m 'train/*' -o train.json\n  stepwatch export "
                            "runs/ -m '*loss' --every 100 --layout csv");
    return [=] { return exportRuns(*arguments); };
}

} // namespace stepwatch::cli
