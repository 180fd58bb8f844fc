#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/alerts/alert_tracker.h"
#include "stepwatch/analysis/episodes.h"
#include "stepwatch/analysis/incidents.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

/// The runs with their incidents, alerts among them. Nothing, after an error, if a rule can be judged in none.
std::optional<std::vector<RunPtr>> examined(const Input& input, const SpikeRule& spikes, const AlertRules& rules)
{
    const std::vector<Subject> subjects = rules.rules().empty() ? std::vector<Subject>() : input.subjects();
    LackTally lacks;
    std::vector<RunPtr> runs;
    for (const RunPtr& run : input.runs) {
        Run found = *run;
        found.incidents = std::make_shared<const std::vector<Incident>>(IncidentTracker(spikes).update(*run));
        AlertTracker alerts;
        if (!subjects.empty())
            alerts.update(subjects[runs.size()], rules);
        lacks.add(run, alerts.lacking());
        runs.push_back(withAlerts(std::make_shared<const Run>(std::move(found)), alerts.incidents()));
    }
    if (const auto faults = lacks.addedTo(rules.faultsAmong(subjects)); !faults.empty()) {
        printError("--alert " + faults.begin()->first + ": " + faults.begin()->second);
        return std::nullopt;
    }
    for (const auto& [name, lack] : lacks.byName())
        printWarning(fmt::format("--alert {}: {} is not judged, since {}{}", name, lack.run->name, lack.reason,
                                 lack.runs == 1 ? "" : "; the same goes for " + counted(lack.runs - 1, "other run")));
    return runs;
}

int check(const Input& input, std::span<const RunPtr> runs, bool isStrict)
{
    Json list = Json::array();
    TextRows rows{{"RUN", "STEP", "KIND", "METRIC", "DETAIL"}};
    bool trouble = false;
    for (const RunPtr& run : runs) {
        const std::vector<Incident>& incidents = *run->incidents;
        for (const Incident& incident : incidents) {
            const bool counts = incident.isMajor() || (isStrict && incident.isInAMetric());
            trouble = trouble || (counts && !incident.abandoned);
            Json entry{{"run", run->name},      {"kind", incidentKindName(incident.kind)}, {"metric", incident.metric},
                       {"step", incident.step}, {"last_step", incident.lastStep},          {"detail", incident.detail}};
            entry["severity"] = severityName(incident.severity);
            if (incident.abandoned)
                entry["abandoned"] = true;
            if (incident.kind == Incident::Kind::Alert)
                entry["name"] = incident.rule;
            list.push_back(std::move(entry));
        }
        for (const Episode& episode : episodesOf(*run, incidents))
            rows.push_back({run->name, groupedNumber(episode.first().step), episode.kinds(), episode.first().metric,
                            episode.describe(*run)});
    }
    const int status = input.asJson      ? input.print({{"incidents", std::move(list)}})
                       : rows.size() > 1 ? printTable(rows)
                                         : printText("No incidents in " + counted(runs.size(), "run") + ".\n");
    return status == Done && trouble ? Flagged : status;
}

} // namespace

Action defineCheck(CLI::App& command)
{
    const auto rule = std::make_shared<SpikeRule>();
    const auto takeSigmas = [rule](const std::string& text) {
        rule->sigmas = parseDouble(text).value_or(0);
        if (!std::isfinite(rule->sigmas) || rule->sigmas <= 0)
            throw CLI::ValidationError("--sigmas", "use a number above 0, not '" + excerpt(text) + "'");
    };
    const auto takeWindow = [rule](const std::string& text) {
        const Step values = parseTypedStep(text).value_or(0);
        if (values < 2)
            throw CLI::ValidationError("--window", "use a whole number from 2 up, not '" + excerpt(text) + "'");
        rule->window = static_cast<std::size_t>(values);
    };
    command
        .add_option_function<std::string>("--sigmas", takeSigmas,
                                          "A spike lies over this many standard deviations above the mean")
        ->type_name("X")
        ->default_str(shortNumber(rule->sigmas));
    command.add_option_function<std::string>("--window", takeWindow, "How many earlier values make that mean")
        ->type_name("N")
        ->default_str(std::to_string(rule->window));
    const auto alerts = std::make_shared<std::vector<Definition>>();
    addAlertOption(command, *alerts);
    const auto isStrict = std::make_shared<bool>(false);
    command.add_flag("--strict", *isStrict, "Minor spikes and NaNs change the exit status too");
    command.footer("Exits with 3 if it finds a major incident that no resume has rolled back.\n\n"
                   "Examples:\n  stepwatch check runs/ || echo 'something went wrong'\n"
                   "  stepwatch check runs/ --sigmas 4 --window 500\n"
                   "  stepwatch check runs/a --alert 'high=train/loss > 10'");
    return reportOnRuns(command, [rule, alerts, isStrict](const Input& input) {
        const auto runs = examined(input, *rule, AlertRules(*alerts));
        return runs ? check(input, *runs, *isStrict) : Failed;
    });
}

} // namespace stepwatch::cli
