#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/check_answer.h"

#include <CLI/CLI.hpp>

#include <cmath>

namespace stepwatch::cli {
namespace {

SpikeRule& ownRuleOf(Request& request)
{
    return request.spikes ? *request.spikes : request.spikes.emplace();
}

int check(const Input& input, bool isStrict)
{
    const CheckAnswer answer{input.runs};
    const int status = input.printAnswer(answer);
    return status == Done && answer.fails(isStrict) ? Flagged : status;
}

} // namespace

Action defineCheck(CLI::App& command)
{
    const auto request = std::make_shared<Request>(Request{.findsIncidents = true});
    const auto takeSigmas = [request](const std::string& text) {
        const double sigmas = parseDouble(text).value_or(0);
        if (!std::isfinite(sigmas) || sigmas <= 0)
            throw CLI::ValidationError("--sigmas", "use a number above 0, not '" + excerpt(text) + "'");
        ownRuleOf(*request).sigmas = sigmas;
    };
    const auto takeWindow = [request](const std::string& text) {
        const Step values = parseTypedStep(text).value_or(0);
        if (values < 2)
            throw CLI::ValidationError("--window", "use a whole number from 2 up, not '" + excerpt(text) + "'");
        ownRuleOf(*request).window = static_cast<std::size_t>(values);
    };
    command
        .add_option_function<std::string>("--sigmas", takeSigmas,
                                          "A spike lies over this many standard deviations above the mean")
        ->type_name("X")
        ->default_str(shortNumber(SpikeRule().sigmas));
    command.add_option_function<std::string>("--window", takeWindow, "How many earlier values make that mean")
        ->type_name("N")
        ->default_str(std::to_string(SpikeRule().window));
    addAlertOption(command, *request);
    const auto isStrict = std::make_shared<bool>(false);
    command.add_flag("--strict", *isStrict, "Minor spikes and NaNs change the exit status too");
    command.footer("Exits with 3 if it finds a major incident that no resume has rolled back.\n\n"
                   "Examples:\n  stepwatch check runs/ || echo 'something went wrong'\n"
                   "  stepwatch check runs/ --sigmas 4 --window 500\n"
                   "  stepwatch check runs/a --alert 'high=train/loss > 10'");
    const auto report = [isStrict](const Input& input) { return check(input, *isStrict); };
    return reportOnRuns(command, report, request);
}

} // namespace stepwatch::cli
