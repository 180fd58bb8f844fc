#include "stepwatch/engine/answers/check_answer.h"

#include "stepwatch/analysis/episodes.h"
#include "stepwatch/analysis/rank_stacks.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

bool CheckAnswer::fails(bool isStrict) const
{
    const auto counts = [isStrict](const Incident& incident) {
        return !incident.abandoned && (incident.isMajor() || (isStrict && incident.isInAMetric()));
    };
    return std::ranges::any_of(runs, [&](const RunPtr& run) { return std::ranges::any_of(*run->incidents, counts); });
}

Json CheckAnswer::json() const
{
    Json list = Json::array();
    for (const RunPtr& run : runs) {
        for (const Incident& incident : *run->incidents) {
            Json entry{{"run", run->name},      {"kind", incidentKindName(incident.kind)}, {"metric", incident.metric},
                       {"step", incident.step}, {"last_step", incident.lastStep},          {"detail", incident.detail}};
            entry["severity"] = severityName(incident.severity);
            if (incident.abandoned)
                entry["abandoned"] = true;
            if (incident.kind == Incident::Kind::Alert)
                entry["name"] = incident.rule;
            if (!incident.stacks.empty())
                entry["stacks"] = stacksJson(incident);
            list.push_back(std::move(entry));
        }
    }
    return {{"incidents", std::move(list)}};
}

TableForm CheckAnswer::table() const
{
    TextRows rows{{"RUN", "STEP", "KIND", "METRIC", "DETAIL"}};
    for (const RunPtr& run : runs) {
        for (const Episode& episode : episodesOf(*run, *run->incidents))
            rows.push_back({run->name, groupedNumber(episode.first().step), episode.kinds(), episode.first().metric,
                            episode.describe(*run)});
    }
    if (rows.size() == 1)
        return {{.lines = {"No incidents in " + counted(runs.size(), "run") + "."}}};
    TableForm form{{.rows = std::move(rows)}};
    for (const RunPtr& run : runs) {
        if (const Incident* const incident = incidentWithStacks(*run)) {
            form.push_back({.lines = stackLines(*incident)});
            form.back().lines.insert(form.back().lines.begin(), "Stacks of " + run->name);
        }
    }
    return form;
}

} // namespace stepwatch
