#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "app/cli/view_input.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/export/report/report.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace stepwatch::cli {

namespace {

struct ReportArguments {
    ViewInput view;
    std::string title;
    std::string output;
};

int report(const ReportArguments& arguments)
{
    constexpr std::size_t mostCharts = 100;
    ViewInput::Loaded loaded = arguments.view.load(Smoothing());
    if (!loaded.presentation)
        return loaded.input.failureStatus();
    const Presentation& presentation = *loaded.presentation;
    if (presentation.charts.size() > mostCharts)
        return fail(fmt::format("{} metrics match, and a report holds {} charts; narrow the glob, or pass --together",
                                presentation.charts.size(), mostCharts),
                    Misused);
    if (presentation.charts.empty() && !arguments.view.request.metrics.empty())
        return fail("there is nothing to draw, so no report was written");
    if (const Result<void> named =
            checkRankable(presentation.list.subjects(&ListedRun::passesFilter), presentation.view);
        !named && !arguments.view.request.ranking.metric.empty())
        return fail(named.error().message);
    const std::string title =
        arguments.title.empty() ? std::string(fileNameOf(presentation.shown.front().run->root)) : arguments.title;
    const Result<void> saved = writeFileAtomically(
        arguments.output, reportPage(presentation, title, loaded.input.problems), Durability::Synced);
    return loaded.input.statusFor(saved ? Done : fail(saved.error().message));
}

} // namespace

Action defineReport(CLI::App& command)
{
    const auto arguments = std::make_shared<ReportArguments>();
    arguments->view.addTo(command);
    const auto checkKind = [](const std::string& path) {
        const Result<void> checked = checkReportName(path);
        return checked ? "" : checked.error().message;
    };
    addRankOptions(command, "--rank-by", arguments->view.request.ranking);
    command.add_option("--title", arguments->title, "By default the name of the folder");
    command.add_option("-o,--output", arguments->output, "An .html file")
        ->required()
        ->transform(localPlace())
        ->check(CLI::Validator(checkKind, ""))
        ->type_name("FILE");
    command.footer("Example:\n  stepwatch report runs/ --group-by 'all but the seed' -o sweep.html");
    return [arguments] { return report(*arguments); };
}

} // namespace stepwatch::cli
