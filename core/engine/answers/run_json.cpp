#include "stepwatch/engine/answers/run_json.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/provenance.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

Json labelsJson(const Run& run)
{
    const RunDetails& details = *run.details;
    Json labels = Json::object();
    if (!details.project.empty())
        labels["project"] = details.project;
    if (!details.group.empty())
        labels["group"] = details.group;
    if (!details.tags.empty())
        labels["tags"] = details.tags;
    if (!details.notes.empty())
        labels["notes"] = details.notes;
    if (run.asOf)
        labels["as_of"] = *run.asOf;
    for (std::size_t i = 0; i + 1 < details.launches.size(); ++i)
        labels["earlier_launches"].push_back(details.launches[i]->json());
    if (!details.launches.empty())
        labels["provenance"] = details.launches.back()->json();
    return labels;
}

Json notLoadedJson(std::span<const Problem> problems)
{
    Json list = Json::array();
    for (const Problem& problem : problems)
        list.push_back({{"path", asUtf8(problem.path)}, {"reason", asUtf8(problem.message)}});
    return list;
}

} // namespace stepwatch
