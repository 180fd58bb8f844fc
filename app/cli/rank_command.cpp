#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/engine/answers/rank_request.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {

namespace {

struct RankArguments {
    RankRequest request;
    bool importance = false;
};

int rank(const Input& input, const RankArguments& arguments)
{
    ViewSettings view = input.requested->view();
    if (const Result<void> applied = arguments.request.applyTo(view); !applied)
        return fail(applied.error().message, Misused);
    const std::vector<Subject> subjects = input.requested->unbrushed();
    Result<RankAnswer> answer = checkRankable(subjects, view).and_then([&] {
        return RankAnswer::of(subjects, view, arguments.importance).map_error([](const Error& error) {
            return Error{"--group-by: " + error.message};
        });
    });
    if (!answer)
        return fail(answer.error().message);
    if (std::string note = input.requested->archiveNote(); !note.empty())
        answer->warnings.push_back(std::move(note));
    if (!answer->sweep.ranking.runs.empty())
        return input.printAnswer(*answer);
    std::ranges::for_each(answer->warnings, printWarning);
    return Failed;
}

} // namespace

Action defineRank(CLI::App& command)
{
    const auto arguments = std::make_shared<RankArguments>();
    addRankOptions(command, "-m,--metric", arguments->request);
    addBudgetAxisOption(command, arguments->request);
    addGroupOption(command, arguments->request.groupBy);
    command.add_flag("--importance", arguments->importance, "Say how much each config key matters");
    command.footer("Examples:\n  stepwatch rank runs/ -m train/loss --x train/tokens --at 8k\n"
                   "  stepwatch rank runs/ -m train/loss --last 20 --group-by 'all but the seed' --importance");
    const auto report = [arguments](const Input& input) { return rank(input, *arguments); };
    return reportOnRuns(command, report, std::make_shared<Request>(Request{.findsIncidents = true}));
}

} // namespace stepwatch::cli
