#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/model/provenance.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// jsonpickle wraps NumPy's numbers in an object.
std::optional<double> sacredNumber(const Json& value)
{
    return numberEvenIfQuoted(value.is_object() ? member(value, "value") : value);
}

/// With no list of steps, it goes by position. Sacred's times are in UTC, with no zone.
void addSacredList(Contents& contents, const std::string& name, const Json& values, const Json& steps,
                   const Json& times)
{
    MetricTable& metrics = contents.parsedRun().metrics;
    TrackerPoints points(contents, contents.parsedRun(), TrackerPoints::Order::AsLogged);
    // Sacred's files are read the same whatever the user chooses.
    contents.alternatives = {};
    metrics.setIndexed(!steps.is_array());
    if (steps.is_array() && steps.size() != values.size())
        contents.complain(fmt::format("'{}' has {} values and {} steps; those without a partner are left out",
                                      excerpt(name), values.size(), steps.size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto value = sacredNumber(values[i]);
        const bool hasPartner = steps.is_array() && i < steps.size();
        const auto step = hasPartner ? wholeStep(sacredNumber(steps[i]).value_or(notANumber)) : std::nullopt;
        const bool isTimed = times.is_array() && i < times.size() && times[i].is_string();
        const double time = isTimed ? parseIsoTime(times[i].get<std::string>() + "Z").value_or(notANumber) : notANumber;
        if (value && step)
            points.add(metrics.idOf(name), {*step, *value, time});
        else if (value && !steps.is_array())
            metrics.add(name, {static_cast<Step>(i), *value, time});
        else if (value)
            contents.parsedRun().tally.leaveOutValue("they have no whole number for a step", name, *value);
        if (value && hasPartner && !step)
            contents.complain(fmt::format("'{}', entry {}: the step is not a whole number", excerpt(name), i + 1));
    }
}

Result<void> parseSacredMetrics(const std::string& text, Contents& contents)
{
    return parseJson(text).map([&](const Json& metrics) {
        for (const auto& item : metrics.items()) {
            if (const Json& values = member(item.value(), "values"); values.is_array())
                addSacredList(contents, item.key(), values, member(item.value(), "steps"),
                              member(item.value(), "timestamps"));
        }
    });
}

Result<void> parseSacredInfo(const std::string& text, Contents& contents)
{
    return parseJson(text).map([&](const Json& info) {
        TextMap<const Json*> lists;
        for (const auto& item : info.items()) {
            if (item.value().is_array())
                lists.emplace(item.key(), &item.value());
            else if (const auto value = sacredNumber(item.value()))
                contents.parsedRun().setFinalValue(item.key(), *value);
        }
        for (const auto& [name, values] : lists) {
            const auto steps = lists.find(name + "_T");
            if (!(name.ends_with("_T") && lists.contains(name.substr(0, name.size() - 2))))
                addSacredList(contents, name, *values, steps == lists.end() ? Json() : *steps->second, Json());
        }
        contents.parsedRun().step.words = "the list named as the metric is, with '_T' after it";
    });
}

/// Sacred keeps the script, its command and the config updates, but not the command line itself.
Provenance sacredLaunchOf(const Json& run, const std::string& folder)
{
    const Json& experiment = member(run, "experiment");
    Provenance launch{.started = parseIsoTime(textMember(run, "start_time") + "Z"),
                      .ended = parseIsoTime(textMember(run, "stop_time") + "Z"),
                      .host = textMember(member(run, "host"), "hostname"),
                      .python = textMember(member(run, "host"), "python_version")};
    if (const std::string script = textMember(experiment, "mainfile"); !script.empty()) {
        const Json& options = member(member(run, "meta"), "options");
        launch.isCommandPartial = true;
        launch.command = {joinPath(textMember(experiment, "base_dir"), script)};
        if (!textMember(options, "COMMAND").empty())
            launch.command.push_back(textMember(options, "COMMAND"));
        if (!member(options, "UPDATE").empty())
            launch.command.emplace_back("with");
        for (const Json& update : member(options, "UPDATE"))
            launch.command.push_back(displayText(update));
    }
    if (const Json& repositories = member(experiment, "repositories");
        repositories.is_array() && !repositories.empty()) {
        launch.commit = textMember(repositories[0], "commit");
        launch.remote = textMember(repositories[0], "url");
        if (member(repositories[0], "dirty").is_boolean())
            launch.dirty = flagMember(repositories[0], "dirty", false);
    }
    if (!member(experiment, "dependencies").empty()) {
        launch.folder = folder;
        launch.packagesFile = "run.json";
    }
    return launch;
}

Result<void> parseSacredRun(const std::string& text, const std::string& folder, Contents& contents)
{
    return parseJson(text).map([&](const Json& run) {
        const std::string status = textMember(run, "status");
        RunDetails& details = contents.parsedRun().editDetails();
        details.outcome = status == "COMPLETED"                         ? Outcome::Finished
                          : status == "FAILED"                          ? Outcome::Crashed
                          : isOneOf(status, {"INTERRUPTED", "TIMEOUT"}) ? Outcome::Stopped
                                                                        : std::optional<Outcome>();
        details.project = textMember(member(run, "experiment"), "name");
        if (Provenance launch = sacredLaunchOf(run, folder); launch != Provenance())
            details.launches = {sharedLaunch(std::move(launch))};
        details.notes = textMember(member(run, "meta"), "comment");
        if (const Json& trace = member(run, "fail_trace");
            trace.is_array() && !trace.empty() && trace.back().is_string())
            details.outcomeReason = trimmed(trace.back().get<std::string>());
        if (const auto result = sacredNumber(member(run, "result")))
            contents.parsedRun().setFinalValue("result", *result);
    });
}

bool isSacredRunFile(std::string_view text)
{
    return contains(text, "\"experiment\"") && containsAny(text, {"\"status\"", "\"heartbeat\"", "\"artifacts\""});
}

bool holdsListsWithSteps(Candidate& file)
{
    // The first list may be long, and its steps come after it.
    const std::string_view text = file.text().starts_with('{') ? file.bytes(16 * limits::mebibyte) : "";
    const std::size_t key = text.find("_T\":");
    return key != std::string_view::npos && trimmed(text.substr(key + 4, 16)).starts_with('[');
}

std::unique_ptr<Source> openSacredFile(Candidate& file)
{
    const std::string& name = file.name();
    if (name == "run.json" && isSacredRunFile(file.text()))
        return followDocument(file.path(), limits::documentBytes,
                              [folder = file.folder()](const std::string& text, Contents& contents) {
                                  return parseSacredRun(text, folder, contents);
                              });
    if (!isOneOf(name, {"metrics.json", "info.json"}))
        return nullptr;
    const bool hasRunFile = isSacredRunFile(Candidate(file.storage(), file.folder(), "run.json", false).text());
    if (name == "info.json")
        return hasRunFile || holdsListsWithSteps(file)
                   ? followDocument(file.path(), limits::documentBytes, parseSacredInfo)
                   : nullptr;
    std::string start(file.text().substr(0, 4 * limits::kibibyte));
    std::erase_if(start, isSpace);
    const bool isSacreds =
        containsAny(start, {R"(":{"steps":[)", R"(":{"values":[)"}) || (hasRunFile && start.size() <= 2);
    return isSacreds ? followDocument(file.path(), limits::documentBytes, parseSacredMetrics) : nullptr;
}

} // namespace

Format sacredFormat()
{
    return {.name = "sacred", .role = FormatRole::Anchor, .authority = Authority::Tracker, .open = openSacredFile};
}

} // namespace stepwatch
