#include "stepwatch/control/recorder_status.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_json.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>

namespace stepwatch {

std::string_view policyStateName(PolicyState state)
{
    static constexpr std::array<std::string_view, 7> names{"applied",      "pending", "rejected", "superseded",
                                                           "uncontrolled", "ended",   "unknown"};
    return names.at(static_cast<std::size_t>(state));
}

bool RecorderStatus::isStalled() const
{
    // Before the first step a trainer may compile or load data for a long time. Once there are steps,
    // `stepwatch/_rank_monitor.py` takes the ranks' stacks after half of this limit.
    return secondsSinceStep > (lastStep ? std::max(30.0, 3 * longestPause) : 1800);
}

Result<RecorderStatus> RecorderStatus::parse(std::string_view text)
{
    const auto file = parseJson(text);
    if (!file)
        return failure(file.error());
    if (const auto supported = checkFormatVersion(*file, folder_layout::statusVersion); !supported)
        return failure(supported.error());
    const auto launchPolicy = withFields({}, member(*file, "launch_policy"));
    const auto effective = withFields({}, member(*file, "effective"));
    if (!launchPolicy || !effective)
        return failure(launchPolicy ? "effective: " + effective.error().message
                                    : "launch_policy: " + launchPolicy.error().message);
    const std::string verdict = textMember(*file, "verdict");
    const PolicyState state = verdict == "applied"      ? PolicyState::Applied
                              : verdict == "rejected"   ? PolicyState::Rejected
                              : verdict == "superseded" ? PolicyState::Superseded
                                                        : PolicyState::Unknown;
    std::string reason = textMember(*file, "reason");
    if (state == PolicyState::Unknown)
        reason = "its verdict is '" + excerpt(verdict) + "'" + (reason.empty() ? "" : " (" + reason + ")");
    RecorderStatus status{
        .launch = integerMember(*file, "launch").value_or(0),
        .heartbeat = integerMember(*file, "heartbeat").value_or(0),
        .launchPolicy = *launchPolicy,
        .verdict = {textMember(*file, "policy_hash"), state, std::move(reason),
                    integerMember(*file, "applied_at_step").value_or(0), *effective},
        .lastStep = integerMember(*file, "last_step"),
        .secondsSinceStep = numberMember(*file, "seconds_since_step").value_or(0),
        .longestPause = numberMember(*file, "longest_pause").value_or(0),
        .ended = flagMember(*file, "ended", false),
        .dropped = integerMember(*file, "dropped").value_or(0),
    };
    for (const auto& [key, names] : {std::pair{"metrics", &status.metricNames}, {"axes", &status.axes}}) {
        for (const Json& name : member(*file, key)) {
            if (name.is_string())
                names->push_back(name.get<std::string>());
        }
    }
    for (const auto& [name, cost] : member(*file, "media").items()) {
        const auto field = [&cost = cost](std::string_view key) { return integerMember(cost, key).value_or(0); };
        status.media[name] = {field("first_step"), field("last_step"), field("steps"), field("bytes")};
    }
    status.steering = Steering::in(member(*file, "steering"));
    status.slurm = SlurmJob::in(member(*file, "slurm"));
    return status;
}

std::string RecorderStatus::text() const
{
    Json file{
        {"version", folder_layout::statusVersion},
        {"launch", launch},
        {"heartbeat", heartbeat},
        {"ended", ended},
        {"last_step", lastStep ? Json(*lastStep) : Json()},
        {"seconds_since_step", std::round(secondsSinceStep * 10) / 10},
        {"longest_pause", std::round(longestPause * 10) / 10},
        {"dropped", dropped},
        {"policy_hash", verdict.hash},
        {"verdict", policyStateName(verdict.state)},
        {"reason", verdict.reason},
        {"applied_at_step", verdict.appliedAtStep},
        {"effective", policyJson(verdict.effective)},
        {"launch_policy", policyJson(launchPolicy)},
        {"metrics", metricNames},
    };
    for (const auto& [name, cost] : media)
        appendMember(file.emplace("media", Json::object()).first.value(), name,
                     {{"first_step", cost.firstStep},
                      {"last_step", cost.lastStep},
                      {"steps", cost.steps},
                      {"bytes", cost.bytes}});
    if (!axes.empty())
        file["axes"] = axes;
    if (!steering.launch.empty())
        file["steering"] = steering.json();
    if (!slurm.id.empty())
        file["slurm"] = slurm.json();
    return jsonText(file, JsonDialect::Strict, true) + "\n";
}

} // namespace stepwatch
