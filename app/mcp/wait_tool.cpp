#include "app/mcp/tools.h"
#include "stepwatch/engine/run_waiter.h"

namespace stepwatch::mcp {
namespace {

Result<Reply> waitForRuns(const ServedRuns& runs, const Arguments& arguments, const std::stop_token& stop)
{
    // Many clients give a call up after a minute.
    constexpr double usualSeconds = 50;
    // A wait for a condition that never holds is over when the runs end or diverge.
    const bool awaitsEnd = arguments.text("until").empty();
    Result<WaitGoal> goal = WaitGoal::parse(awaitsEnd ? "step < step" : arguments.text("until"));
    if (!goal)
        return failure(goal.error().prefixed("until: "));
    goal->timeout = arguments.number("timeout").value_or(usualSeconds);
    goal->needsEveryRun = arguments.flag("all");
    Result<Request> question = questionOf(runs, arguments);
    if (!question)
        return failure(question.error());
    RunWaiter waiter(std::move(*question), std::move(*goal));
    const std::stop_callback cancelling(stop, [&] { waiter.cancel(); });
    return waiter.wait().map([&](WaitAnswer answer) {
        if (awaitsEnd)
            answer.until = "end";
        std::vector<std::string> warnings = std::exchange(answer.warnings, {});
        return Reply{.data = answer.json(),
                     .warnings = std::move(warnings),
                     .isError = answer.outcome == WaitAnswer::Outcome::Cancelled};
    });
}

} // namespace

Tool waitTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {
        "wait",
        "Waits until the runs end, a condition holds in one, or a major incident occurs. It returns at once if that is "
        "so already. The `outcome` is met, ended or diverged (no healthy run is left), or timeout (call it again).",
        {{"until", Text,
          "A condition such as step >= 1000 or val/loss < 2.5, or the word incident. Without it, waits for the runs to "
          "end."},
         runsParameter(),
         whereParameter(),
         deriveParameter(),
         {"all", Flag, "Wait until it has held in every run, and not only in one."},
         {"timeout", Number, "In seconds. By default 50.", false, {{0, 86'400}}}},
        [&runs](const Arguments& arguments, const std::stop_token& stop) { return waitForRuns(runs, arguments, stop); },
        Tool::Effect::Waits};
}

} // namespace stepwatch::mcp
