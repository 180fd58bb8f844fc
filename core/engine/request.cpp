#include "stepwatch/engine/request.h"

#include "stepwatch/query/run_filter.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

using Lacks = std::map<std::string, std::string>;

/// One line for each derived metric that some of the runs lack.
std::vector<std::string> describeLacks(std::span<const Subject> subjects, const TextMap<Lacks>& lacksByRun)
{
    LackTally lacks;
    for (const Subject& subject : subjects)
        lacks.add(subject.run, lacksByRun.at(subject.run->id));
    std::vector<std::string> lines;
    for (const auto& [name, lack] : lacks.byName())
        lines.push_back(fmt::format("{} has no {}: {}{}", lack.run->name, name, lack.reason,
                                    lack.runs == 1 ? "" : "; nor do " + counted(lack.runs - 1, "other run")));
    return lines;
}

} // namespace

Result<void> Questions::addDefinition(std::string_view text)
{
    const Result<Definition> definition = Definition::parse(text);
    if (!definition)
        return failure("'" + excerpt(text) + "': " + definition.error().message);
    derived.push_back(*definition);
    const Derivations derivations(derived);
    if (derivations.faults().empty())
        return {};
    return failure(derivations.faults().begin()->first + ": " + derivations.faults().begin()->second);
}

Questions::Outcome Questions::putTo(std::span<const RunPtr> runs) const
{
    if (runs.empty() || (derived.empty() && filters.empty()))
        return {{runs.begin(), runs.end()}, {}};
    std::vector<Subject> subjects;
    std::ranges::transform(runs, std::back_inserter(subjects), Subject::of);
    const Derivations derivations(derived);
    const std::map<std::string, std::string> faults = derivations.faultsAmong(subjects);
    for (const Definition& definition : derived) {
        if (const auto fault = faults.find(definition.name); fault != faults.end())
            return {.fault = fmt::format("--derive {}: {}", fault->first, fault->second)};
    }

    TextMap<Lacks> lacksByRun;
    for (Subject& subject : subjects) {
        Deriver deriver;
        subject.run = deriver.update(subject, derivations);
        lacksByRun[subject.run->id] = deriver.lacking();
    }
    for (const auto& [name, expression] : derivations.entries()) {
        const auto has = [&wanted = name](const Subject& subject) { return subject.run->find(wanted) != nullptr; };
        if (const Run& first = *subjects.front().run; std::ranges::none_of(subjects, has))
            return {.fault = fmt::format("--derive {}: {}", name, noValueInAnyRun(first, lacksByRun[first.id][name]))};
    }

    for (const std::string& text : filters) {
        RunFilter filter(text);
        const FilterVerdict verdict = filter.apply(subjects);
        if (verdict.kept.empty())
            return {.fault = fmt::format("--where '{}': {}", excerpt(text), verdict.whyNone),
                    .isMisuse = filter.isMalformed()};
        std::erase_if(subjects, [&](const Subject& subject) { return !verdict.kept.contains(subject.run->id); });
    }
    Outcome outcome{{}, describeLacks(subjects, lacksByRun)};
    std::ranges::transform(subjects, std::back_inserter(outcome.runs), &Subject::run);
    return outcome;
}

std::string Questions::jointFilter() const
{
    return filters.size() <= 1 ? joined(filters, "") : "(" + joined(filters, ") and (") + ")";
}

} // namespace stepwatch
