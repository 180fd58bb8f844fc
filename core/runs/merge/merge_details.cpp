#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/runs/merge/merge.h"

#include <nlohmann/json.hpp>

#include <map>
#include <unordered_set>

namespace stepwatch {
namespace {

std::vector<Checkpoint> mergeCheckpoints(std::span<const Contribution> contributions)
{
    std::map<Step, Checkpoint> byStep;
    for (const Contribution& contribution : contributions) {
        for (const Checkpoint& part : contribution.parsedRun->details().checkpoints) {
            Checkpoint& whole = byStep.try_emplace(part.step, part).first->second;
            whole.config = part.config ? part.config : whole.config;
            whole.dataPaths = part.dataPaths ? part.dataPaths : whole.dataPaths;
        }
    }
    std::vector<Checkpoint> checkpoints;
    checkpoints.reserve(byStep.size());
    for (auto& [step, checkpoint] : byStep)
        checkpoints.push_back(std::move(checkpoint));
    return checkpoints;
}

std::shared_ptr<const Json> mergeConfig(std::span<const Contribution> contributions,
                                        const std::vector<Checkpoint>& checkpoints)
{
    std::vector<std::shared_ptr<const Json>> configs;
    const Format* previous = nullptr;
    for (const auto& [format, source, parsedRun] : contributions) {
        if (!parsedRun->details().config)
            continue;
        // A later launch's config replaces an earlier one's.
        if (format->chained && format == previous)
            configs.pop_back();
        configs.push_back(parsedRun->details().config);
        previous = format;
    }
    const auto newest = std::find_if(checkpoints.rbegin(), checkpoints.rend(), [](const Checkpoint& checkpoint) {
        return checkpoint.config && checkpoint.config->is_object();
    });
    if (newest != checkpoints.rend())
        configs.push_back(newest->config);
    return unionOfConfigs(configs);
}

/// Takes each final value from the best source that has it; within a chain, from the newest file.
std::vector<std::pair<std::string, double>> mergeFinalValues(std::span<const Contribution> contributions,
                                                             std::span<const ParsedRun* const> outdated)
{
    std::vector<std::pair<std::string, double>> values;
    std::unordered_map<std::string_view, std::pair<std::size_t, const Format*>> places;
    for (const auto& [format, source, parsedRun] : contributions) {
        if (std::ranges::count(outdated, parsedRun) > 0)
            continue;
        for (const auto& [name, value] : parsedRun->details().finalValues) {
            const auto [place, isNew] = places.try_emplace(name, values.size(), format);
            if (isNew)
                values.emplace_back(name, value);
            else if (format->chained && format == place->second.second)
                values[place->second.first].second = value;
        }
    }
    return values;
}

std::vector<ProvenancePtr> launchesOf(std::span<const Contribution> contributions)
{
    std::vector<std::vector<ProvenancePtr>> byFormat;
    const Format* previous = nullptr;
    for (const auto& [format, source, parsedRun] : contributions) {
        const std::vector<ProvenancePtr>& own = parsedRun->details().launches;
        if (own.empty())
            continue;
        if (format != previous)
            byFormat.emplace_back();
        byFormat.back().insert(byFormat.back().end(), own.begin(), own.end());
        previous = format;
    }
    return mergeLaunches(byFormat);
}

} // namespace

std::shared_ptr<const Json> unionOfConfigs(const std::vector<std::shared_ptr<const Json>>& configs)
{
    if (configs.size() <= 1)
        return configs.empty() ? nullptr : configs.front();
    Json merged = Json::object();
    std::unordered_set<std::string_view> keys;
    for (const auto& config : configs) {
        for (const auto& [key, value] : config->get_ref<const Json::object_t&>()) {
            if (keys.insert(key).second)
                appendMember(merged, key, value);
        }
    }
    return std::make_shared<const Json>(std::move(merged));
}

std::vector<Contribution> ofLatestTraining(std::span<const Contribution> contributions, const MergeState& state)
{
    std::vector<Contribution> kept;
    const Json* config = nullptr;
    for (const Contribution& item : contributions) {
        const Json* const own = item.parsedRun->details().config.get();
        if (item.format->authority == Authority::Journal && own != nullptr) {
            if (config != nullptr && std::ranges::count(state.restarts, item.parsedRun) > 0 && *own != *config)
                std::erase_if(kept, [&](const Contribution& earlier) { return earlier.format == item.format; });
            config = own;
        }
        kept.push_back(item);
    }
    return kept;
}

RunDetails mergeDetails(std::span<const Contribution> contributions, std::span<const ParsedRun* const> outdated)
{
    RunDetails merged;
    merged.checkpoints = mergeCheckpoints(contributions);
    merged.finalValues = mergeFinalValues(contributions, outdated);
    merged.config = mergeConfig(contributions, merged.checkpoints);
    merged.launches = launchesOf(contributions);
    // Iterate backwards, so that the better source wins; but within a chain the newest file wins.
    const Format* settled = nullptr;
    bool onlyEvaluatedSince = false;
    bool trainerWasStopped = false;
    for (auto item = contributions.rbegin(); item != contributions.rend(); ++item) {
        const RunDetails& details = item->parsedRun->details();
        const bool superseded = item->format->chained && item->format == std::exchange(settled, item->format);
        merged.markers.insert(merged.markers.end(), details.markers.begin(), details.markers.end());
        // What a console log says of ranks counts only together with its last words.
        if (item->format->role == FormatRole::Companion)
            merged.rankReports.insert(merged.rankReports.end(), details.rankReports.begin(), details.rankReports.end());
        // A launch that was given no name goes by its id, unless an earlier one has a name.
        const bool lacksName = merged.ownName.empty() || merged.ownName == details.trackerId;
        if (!details.ownName.empty() && (!superseded || lacksName))
            merged.ownName = details.ownName;
        if (!details.project.empty() && (!superseded || merged.project.empty()))
            merged.project = details.project;
        if (!details.trackerId.empty() && (!superseded || merged.trackerId.empty()))
            merged.trackerId = details.trackerId;
        if (!details.forkedFrom.trackerId.empty())
            merged.forkedFrom = details.forkedFrom;
        if (!details.group.empty() && (!superseded || merged.group.empty()))
            merged.group = details.group;
        if (!details.notes.empty() && (!superseded || merged.notes.empty()))
            merged.notes = details.notes;
        merged.tags.insert(merged.tags.end(), details.tags.begin(), details.tags.end());
        merged.stoppedEarlyOnPurpose = merged.stoppedEarlyOnPurpose || details.stoppedEarlyOnPurpose;
        if (details.totalSteps && (!superseded || !merged.totalSteps))
            merged.totalSteps = details.totalSteps;
        // A tracker cannot tell a trainer that was stopped and exited cleanly from one that finished.
        const bool onlySawCleanExit =
            trainerWasStopped && details.outcome == Outcome::Finished && item->format->authority != Authority::Journal;
        trainerWasStopped = trainerWasStopped ||
                            (item->format->authority == Authority::TrainerState && details.outcome == Outcome::Stopped);
        // A journal that names no ending has none, whatever an earlier launch left behind.
        if ((!superseded || onlyEvaluatedSince) && !onlySawCleanExit &&
            (details.outcome.has_value() || item->format->authority == Authority::Journal)) {
            merged.outcome = details.outcome;
            merged.outcomeReason = details.outcomeReason;
            merged.unfinished = details.unfinished;
            onlyEvaluatedSince = item->parsedRun->onlyEvaluated;
        }
    }
    merged.notes = redactedText(merged.notes);
    merged.outcomeReason = redactedText(merged.outcomeReason);
    for (Marker& marker : merged.markers)
        marker.text = redactedText(marker.text);
    std::ranges::sort(merged.tags);
    merged.tags.erase(std::ranges::unique(merged.tags).begin(), merged.tags.end());
    std::erase_if(merged.markers, [](const Marker& marker) {
        return marker.kind == Marker::Kind::Resume || marker.kind == Marker::Kind::Launch ||
               marker.kind == Marker::Kind::StepBack;
    });
    std::ranges::stable_sort(merged.markers, {}, &Marker::step);
    for (const char* key : {"max_steps", "total_steps"}) {
        if (const auto total = merged.config ? integerMember(*merged.config, key) : std::nullopt;
            !merged.totalSteps && total > 0)
            merged.totalSteps = total;
    }
    if (merged.config && !merged.totalSteps) {
        // OLMo-core keeps the planned steps in `trainer.max_duration`.
        const Json& duration = member(member(*merged.config, "trainer"), "max_duration");
        if (textMember(duration, "unit") == "steps")
            merged.totalSteps = integerMember(duration, "value");
    }
    return merged;
}

void addGuestDetails(RunDetails& details, std::span<const Contribution> contributions,
                     std::span<const ParsedRun* const> outdated)
{
    const auto guests = contributions.subspan(withoutGuests(contributions).size());
    if (guests.empty())
        return;
    RunDetails added = mergeDetails(guests, outdated);
    for (const auto field :
         {&RunDetails::ownName, &RunDetails::project, &RunDetails::group, &RunDetails::notes, &RunDetails::trackerId}) {
        if ((details.*field).empty())
            details.*field = added.*field;
    }
    std::erase_if(added.finalValues, [&](const auto& value) {
        return std::ranges::any_of(details.finalValues, [&](const auto& own) { return own.first == value.first; });
    });
    details.finalValues.insert(details.finalValues.end(), added.finalValues.begin(), added.finalValues.end());
    details.tags.insert(details.tags.end(), added.tags.begin(), added.tags.end());
    std::ranges::sort(details.tags);
    details.tags.erase(std::ranges::unique(details.tags).begin(), details.tags.end());
    // Each guest notes the changes of policy too, which the trainer's journal already shows.
    std::ranges::copy_if(added.markers, std::back_inserter(details.markers),
                         [](const Marker& marker) { return marker.kind != Marker::Kind::Policy; });
    std::ranges::stable_sort(details.markers, {}, &Marker::step);
    std::vector configs{details.config};
    for (auto guest = guests.rbegin(); guest != guests.rend(); ++guest)
        configs.push_back(guest->parsedRun->details().config);
    std::erase(configs, nullptr);
    details.config = unionOfConfigs(configs);
}

} // namespace stepwatch
