#include "app/mcp/tools.h"

#include "stepwatch/engine/name_globs.h"

#include <fmt/format.h>

namespace stepwatch::mcp {
namespace {

/// Leaves out what is wrong with the files of runs that were not chosen.
std::vector<std::string> warningsAbout(const LoadedRequest& input)
{
    const auto lineOf = [](const Problem& problem) { return problem.path + ": " + problem.message; };
    std::set<std::string> ofOthers;
    for (const Problem& problem : input.problems) {
        const auto isIn = [&](const RunPtr& run) { return (problem.path + "/").starts_with(run->folder + "/"); };
        if (!input.requested->request().runs.empty() && std::ranges::none_of(input.runs, isIn))
            ofOthers.insert(lineOf(problem));
    }
    for (const Problem& problem : input.notLoaded)
        ofOthers.erase(lineOf(problem));
    std::vector<std::string> warnings = input.warnings;
    std::erase_if(warnings, [&](const std::string& warning) { return ofOthers.contains(warning); });
    return warnings;
}

/// A name that is a glob too, such as `lr[1]`, means the run that has it.
Result<void> keepOnlyRun(const std::string& name, std::vector<RunPtr>& runs)
{
    if (const auto exact = std::ranges::find(runs, name, &Run::name); exact != runs.end())
        runs = {*exact};
    if (runs.size() == 1)
        return {};
    return failure(fmt::format("run: '{}' matches {} runs; name one of {}", excerpt(name), runs.size(),
                               firstFew(transformed(runs, &Run::name))));
}

} // namespace

Parameter runParameter()
{
    return {"run", Parameter::Type::Text, "A run's name, as list_runs gives it.", true};
}

Parameter runsParameter()
{
    return {"runs", Parameter::Type::Texts, "Names of runs, or globs such as sweep/*. By default all runs."};
}

Parameter whereParameter()
{
    return {"where", Parameter::Type::Text,
            "Keeps the runs for which this holds, as in: lr < 1e-3 and state = live. It knows config keys, metrics "
            "(their last value), min(METRIC) and max(METRIC)."};
}

Parameter deriveParameter()
{
    return {"derive", Parameter::Type::Texts, "Metrics to compute and then use by name, as in: ppl = exp(train/loss)"};
}

Result<Request> questionOf(const ServedRuns& runs, const Arguments& arguments)
{
    Request question = runs.request();
    question.runs = arguments.text("run").empty() ? arguments.texts("runs") : std::vector{arguments.text("run")};
    if (const std::string filter = arguments.text("where"); !filter.empty())
        question.filters.push_back(filter);
    for (const std::string& definition : arguments.texts("derive")) {
        if (const Result<void> added = question.addDerived(definition); !added)
            return failure(added.error().prefixed("derive: "));
    }
    return question;
}

decltype(Tool::call) withRuns(const ServedRuns& runs,
                              std::function<Result<Reply>(const LoadedRequest&, const Arguments&)> answer)
{
    return
        [&runs, answer = std::move(answer)](const Arguments& arguments, const std::stop_token& stop) -> Result<Reply> {
            Result<Request> question = questionOf(runs, arguments);
            if (!question)
                return failure(question.error());
            LoadedRequest input = runs.current(std::move(*question), stop);
            if (stop.stop_requested())
                return failure("the call was cancelled");
            if (input.runs.empty()) {
                // The run that was asked for may be among those that could not be read.
                for (const Problem& problem : input.notLoaded)
                    input.errors.push_back(problem.path + ": " + problem.message);
                return failure(joined(input.errors, "\n"));
            }
            if (const std::string name = arguments.text("run"); !name.empty()) {
                if (const Result<void> kept = keepOnlyRun(name, input.runs); !kept)
                    return failure(kept.error());
            }
            Result<Reply> reply = answer(input, arguments);
            if (reply) {
                // What the engine says comes first, since it may be that the answer is not whole.
                const std::vector<std::string> warnings = warningsAbout(input);
                reply->warnings.insert(reply->warnings.begin(), warnings.begin(), warnings.end());
            }
            return input.hasLostPoints() ? failure(input.checkComplete().error()) : reply;
        };
}

} // namespace stepwatch::mcp
