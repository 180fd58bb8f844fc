#include "stepwatch/analysis/run_commands.h"

#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

std::string namesOfTakers(std::span<const RunPtr> runs)
{
    constexpr std::size_t mostNamed = 20;
    std::string names;
    for (const RunPtr& run : runs.first(std::min(runs.size(), mostNamed)))
        names += "\n    " + run->name;
    return runs.size() > mostNamed ? fmt::format("{}\n    and {} more", names, runs.size() - mostNamed) : names;
}

std::string questionBefore(const Command& command, std::span<const RunPtr> takers, std::size_t leftOut)
{
    if (leftOut == 0 && !command.value && (command.name == "checkpoint" || command.name == "evaluate"))
        return {};
    const std::string whom = takers.size() == 1 ? "this run" : "these " + counted(takers.size(), "run");
    const std::string asked = command.value ? fmt::format("Set {} to {} in {}?", command.name, *command.value, whom)
                              : command.name == "stop" ? fmt::format("Stop {}?", whom)
                                                       : fmt::format("Send {} to {}?", command.name, whom);
    return asked + "\n" + namesOfTakers(takers) +
           (leftOut == 0 ? "" : fmt::format("\n\n{} cannot take it.", counted(leftOut, "other selected run")));
}

} // namespace

CommandChoices CommandChoices::of(std::span<const RunPtr> runs)
{
    CommandChoices choices;
    std::vector<Knob> shared;
    for (const RunPtr& run : runs) {
        for (const std::string& action : run->status->steering.actions) {
            if (std::ranges::find(choices.actions, action) == choices.actions.end())
                choices.actions.push_back(action);
        }
        for (const Knob& knob : run->status->steering.knobs) {
            const auto known = std::ranges::find(shared, knob.name, &Knob::name);
            if (known == shared.end())
                shared.push_back(knob);
            else
                *known = {knob.name, known->value == knob.value ? knob.value : notANumber,
                          std::max(known->least, knob.least), std::min(known->most, knob.most)};
        }
    }
    for (const auto& [name, value, least, most] : shared)
        choices.knobs.push_back({name, std::isnan(value) ? "" : fmt::format("{}", value),
                                 least <= most ? fmt::format("{} to {}", least, most) : "no value suits all"});
    return choices;
}

Result<CommandPlan> CommandPlan::of(std::string_view text, std::span<const RunPtr> runs, std::size_t others)
{
    const Result<Command> command = Command::parse(text);
    if (!command)
        return failure(command.error());
    CommandPlan plan{*command};
    for (const RunPtr& run : runs) {
        const Steering& steering = run->status->steering;
        const Result<void> allowed = steering.check(*command);
        if (allowed)
            plan.takers.push_back(run);
        else if (command->value && steering.knob(command->name) != nullptr)
            return failure((runs.size() > 1 ? run->name + ": " : "") + allowed.error().message);
    }
    if (plan.takers.empty())
        return failure("no selected run takes " + command->name);
    plan.question = questionBefore(*command, plan.takers, runs.size() - plan.takers.size() + others);
    return plan;
}

std::vector<CommandRecord> commandsOf(const Run& run, std::span<const SentCommand> sent)
{
    std::vector<CommandRecord> records = run.status ? run.status->steering.commands : std::vector<CommandRecord>();
    for (const SentCommand& own : sent) {
        if (!run.status || run.status->steering.record(own.record.id) == nullptr)
            records.push_back(own.seenIn(run.status.get()));
    }
    return records;
}

} // namespace stepwatch
