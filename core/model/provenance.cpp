#include "stepwatch/model/provenance.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/run.h"

#include <nlohmann/json.hpp>

#include <map>

namespace stepwatch {
namespace {

constexpr std::array<std::pair<std::string_view, std::string Provenance::*>, 8> launchTexts{
    {{"cwd", &Provenance::cwd},
     {"host", &Provenance::host},
     {"commit", &Provenance::commit},
     {"branch", &Provenance::branch},
     {"repository", &Provenance::repository},
     {"remote", &Provenance::remote},
     {"slurm_job", &Provenance::slurmJob},
     {"python", &Provenance::python}}};

void takeTextList(const Json& list, std::vector<std::string>& texts)
{
    if (!list.is_array())
        return;
    texts.clear();
    for (const Json& item : list) {
        if (item.is_string())
            texts.push_back(item.get<std::string>());
    }
}

/// Whether a number is a time from 1973 to the year 5000. A table's times may count from its run's start instead.
bool isCalendarTime(double seconds)
{
    return seconds > 1e8 && seconds < 1e11;
}

/// `known`, with whatever it lacks taken from `other`.
ProvenancePtr filledIn(Provenance known, Provenance other)
{
    // A branch or a patch says nothing about another commit.
    if (!known.commit.empty() && !other.commit.empty() && known.commit != other.commit) {
        other.branch = other.repository = other.remote = other.patchFile = "";
        other.dirty.reset();
    }
    known.started = known.started ? known.started : other.started;
    known.ended = known.ended ? known.ended : other.ended;
    known.dirty = known.dirty.has_value() ? known.dirty : other.dirty;
    if (known.command.empty() || (known.isCommandPartial && !other.command.empty() && !other.isCommandPartial)) {
        known.command = other.command;
        known.isCommandPartial = other.isCommandPartial;
    }
    for (const auto& [name, text] : launchTexts)
        known.*text = (known.*text).empty() ? other.*text : known.*text;
    if (known.patchFile.empty() && known.packagesFile.empty())
        known.folder = other.folder;
    if (known.folder == other.folder && known.patchFile.empty() && known.dirty.value_or(true))
        known.patchFile = other.patchFile;
    if (known.folder == other.folder && known.packagesFile.empty())
        known.packagesFile = other.packagesFile;
    if (known.leftOut.empty())
        known.leftOut = other.leftOut;
    return std::make_shared<const Provenance>(std::move(known));
}

} // namespace

void Provenance::update(const Json& fields)
{
    if (const auto time = numberMember(fields, "started"))
        started = time;
    if (const auto time = numberMember(fields, "ended"))
        ended = time;
    if (const Json& flag = member(fields, "dirty"); flag.is_boolean())
        dirty = flag.get<bool>();
    takeTextList(member(fields, "command"), command);
    takeTextList(member(fields, "left_out"), leftOut);
    isCommandPartial = flagMember(fields, "command_is_partial", isCommandPartial);
    for (const auto& [name, text] : launchTexts) {
        if (const Json& value = member(fields, name); value.is_string() || value.is_number_integer())
            this->*text = value.is_string() ? value.get<std::string>() : value.dump();
    }
}

Json Provenance::json() const
{
    Json fields = Json::object();
    fields["command"] = command.empty() ? Json() : Json(command);
    for (const auto& [name, text] : launchTexts) {
        if (!(this->*text).empty())
            fields[std::string(name)] = this->*text;
        else if (isOneOf(name, {"cwd", "host", "commit", "branch"}))
            fields[std::string(name)] = nullptr;
    }
    fields["dirty"] = dirty.has_value() ? Json(*dirty) : Json();
    if (isCommandPartial)
        fields["command_is_partial"] = true;
    if (started)
        fields["started"] = *started;
    if (ended)
        fields["ended"] = *ended;
    if (!leftOut.empty())
        fields["left_out"] = leftOut;
    return fields;
}

ProvenancePtr sharedLaunch(Provenance launch, const Provenance* earlier)
{
    for (std::optional<double>* const time : {&launch.started, &launch.ended}) {
        if (!isCalendarTime(time->value_or(0)))
            time->reset();
    }
    for (const auto& [name, text] : launchTexts) {
        if (!(launch.*text).empty() && (earlier == nullptr || earlier->*text != launch.*text))
            launch.*text = redactedText(asUtf8(launch.*text));
    }
    for (std::string& sentence : launch.leftOut)
        sentence = redactedText(sentence);
    if (!launch.command.empty() && (earlier == nullptr || earlier->command != launch.command)) {
        for (std::string& word : launch.command)
            word = decodeText(std::move(word));
        launch.command = redactedCommand(launch.command);
    }
    return std::make_shared<const Provenance>(std::move(launch));
}

std::vector<ProvenancePtr> mergeLaunches(std::span<const std::vector<ProvenancePtr>> byFormat)
{
    // Two writers in one process take the time at about the same moment, in either order.
    constexpr double slackSeconds = 60;
    std::map<double, ProvenancePtr> byStart;
    std::vector<ProvenancePtr> timeless;
    for (const std::vector<ProvenancePtr>& launches : byFormat) {
        std::map<double, ProvenancePtr> own;
        for (const ProvenancePtr& launch : launches) {
            if (!launch->started)
                timeless.push_back(launch);
            else if (const auto [place, isNew] = own.try_emplace(*launch->started, launch); !isNew)
                place->second = filledIn(*launch, *place->second);
        }
        std::erase_if(own, [&](const auto& entry) {
            const auto& [start, launch] = entry;
            auto match = byStart.upper_bound(start);
            if (match != byStart.begin() && std::prev(match)->second->ended.value_or(infinity) >= start)
                --match;
            else if (match == byStart.end() || match->first > start + slackSeconds)
                return false;
            match->second = filledIn(*match->second, *launch);
            return true;
        });
        byStart.merge(own);
    }
    std::vector<ProvenancePtr> merged;
    merged.reserve(byStart.size());
    for (auto& [start, launch] : byStart)
        merged.push_back(std::move(launch));
    for (const ProvenancePtr& launch : timeless) {
        if (merged.empty())
            merged.push_back(launch);
        else
            merged.back() = filledIn(*merged.back(), *launch);
    }
    return merged;
}

ProvenancePtr latestLaunchOf(const Run& run)
{
    return run.details->launches.empty() ? nullptr : run.details->launches.back();
}

std::optional<double> startOf(const Run& run)
{
    if (!run.details->launches.empty() && run.details->launches.front()->started)
        return run.details->launches.front()->started;
    return run.times && isCalendarTime(run.times->first) ? std::optional(run.times->first) : std::nullopt;
}

std::optional<double> dateOf(const Run& run)
{
    const std::optional<double> start = startOf(run);
    return start || !isCalendarTime(run.modified) ? start : run.modified;
}

std::optional<double> durationOf(const Run& run)
{
    const std::optional<double> start = startOf(run);
    if (!start)
        return run.times && run.times->rise ? std::optional(run.times->last - run.times->first) : std::nullopt;
    const ProvenancePtr latest = latestLaunchOf(run);
    double end = run.times && !(latest && latest->ended) ? run.times->last : 0;
    for (const ProvenancePtr& launch : run.details->launches)
        end = std::max(end, launch->ended.value_or(0));
    return end >= *start && isCalendarTime(end) ? std::optional(end - *start) : std::nullopt;
}

std::vector<std::string> runFieldTexts(const Run& run, std::string_view name)
{
    if (name == "tag")
        return run.details->tags;
    std::string text;
    if (name == "name" || name == "state")
        text = name == "name" ? run.name : std::string(runStateName(run.state));
    else if (name == "project" || name == "group")
        text = name == "project" ? run.details->project : run.details->group;
    else if (const ProvenancePtr launch = latestLaunchOf(run); launch && isOneOf(name, {"host", "commit"}))
        text = name == "host" ? launch->host : launch->shortCommit();
    else if (name == "started" && startOf(run))
        text = localTimeText(*startOf(run), "%Y-%m-%d");
    else if (name == "duration" && durationOf(run))
        text = durationText(*durationOf(run));
    return text.empty() ? std::vector<std::string>() : std::vector{std::move(text)};
}

} // namespace stepwatch
