#include "app/cli/record/control_lines.h"

#include "app/cli/record/json_numbers.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/model/details.h"
#include "stepwatch/record/save_folder_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace stepwatch::cli {
namespace {

bool isListOfStrings(const Json& value)
{
    return value.is_array() &&
           std::all_of(value.begin(), value.end(), [](const Json& item) { return item.is_string(); });
}

Result<Metrics> requiredNumbers(const Json& line, std::string_view key)
{
    if (!member(line, key).is_object())
        return failure(std::string(key) + ": use an object of names and numbers");
    return numbersIn(member(line, key));
}

} // namespace

Result<void> ControlLines::checkNotFinished() const
{
    return m_finish ? failure("it comes after the finish line") : Result<void>();
}

Result<void> ControlLines::read(const Json& line)
{
    using Reader = Result<void> (ControlLines::*)(const Json&);
    static constexpr std::array<std::pair<std::string_view, Reader>, 19> readers{{
        {"log", &ControlLines::readLog},
        {"start", &ControlLines::readStart},
        {"config", &ControlLines::readDeclarations},
        {"resume", &ControlLines::readResume},
        {"checkpoint", &ControlLines::readCheckpoint},
        {"artifact", &ControlLines::readArtifact},
        {"media", &ControlLines::readMedia},
        {"piece", &ControlLines::readPiece},
        {"summary", &ControlLines::readSummary},
        {"description", &ControlLines::readDescription},
        {"alert", &ControlLines::readAlert},
        {"axis", &ControlLines::readAxis},
        {"goal", &ControlLines::readGoal},
        {"offer", &ControlLines::readOffer},
        {"steering", &ControlLines::readSteering},
        {"taken", &ControlLines::readTaken},
        {"done", &ControlLines::readDone},
        {"dropped", &ControlLines::readDropped},
        {"finish", &ControlLines::readFinish},
    }};
    if (auto open = checkNotFinished(); !open)
        return open;
    const std::string kind = textMember(line, "stepwatch");
    std::string kinds;
    for (const auto& [name, reader] : readers) {
        if (name == kind)
            return (this->*reader)(line);
        kinds.append(kinds.empty() ? "" : ", ").append(name);
    }
    return failure("stepwatch: '" + excerpt(displayText(member(line, "stepwatch"))) + "' is not one of " + kinds);
}

Result<void> ControlLines::readLog(const Json& line)
{
    const Result<Metrics> metrics = requiredNumbers(line, "metrics");
    const Result<Step> step = requiredCount(line, "step");
    if (!metrics || !step)
        return failure(metrics ? step.error() : metrics.error());
    const std::optional<double> given = numberMember(line, "time");
    const double time = given && std::isfinite(*given) ? *given : Clock::system().wall();
    const std::string order = textMember(line, "order");
    if (!isOneOf(order, {"", "behind", "rewound"}))
        return failure("order: use behind or rewound");
    const auto log = flagMember(line, "evaluation", false) ? &SaveFolderWriter::logEvaluation
                     : flagMember(line, "sparse", false)   ? &SaveFolderWriter::logSparse
                     : order == "behind"                   ? &SaveFolderWriter::logBehind
                     : order == "rewound"                  ? &SaveFolderWriter::logRewound
                                                           : nullptr;
    if (log == nullptr)
        m_recorder.logAt(*metrics, *step, time);
    else
        logWithWriter(
            m_recorder, [=](SaveFolderWriter& writer) { (writer.*log)(*step, *metrics, time); }, weightOf(*metrics));
    return {};
}

Result<void> ControlLines::readStart(const Json& line)
{
    m_started = true;
    m_wantsReplies = flagMember(line, "replies", false);
    return readDeclarations(line);
}

/// Reads each field separately, so that one bad field does not discard the others.
Result<void> ControlLines::readDeclarations(const Json& line)
{
    Result<void> outcome;
    const auto take = [&](const char* key, bool valid, const char* advice, const auto& use) {
        if (valid)
            use(member(line, key));
        else if (!member(line, key).is_null())
            outcome = failure(fmt::format("{}: use {}", key, advice));
    };
    const auto total = integerMember(line, "total_steps");
    const auto resumed = integerMember(line, "resume_step");
    take("config", member(line, "config").is_object(), "an object",
         [&](const Json& config) { m_recorder.setConfig(config); });
    take("data_paths", isListOfStrings(member(line, "data_paths")), "a list of strings",
         [&](const Json& list) { takeDataPaths(list, flagMember(line, "more", false)); });
    take("total_steps", total.has_value(), "a whole number",
         [&](const Json&) { m_recorder.setTotalSteps(total.value_or(0)); });
    take("resume_step", resumed.has_value(), "a whole number",
         [&](const Json&) { m_recorder.resumeFrom(resumed.value_or(0)); });
    return outcome;
}

void ControlLines::takeDataPaths(const Json& list, bool moreFollow)
{
    for (const Json& path : list)
        m_dataPaths.push_back(path.get<std::string>());
    if (!moreFollow)
        m_recorder.setDataPaths(std::exchange(m_dataPaths, {}));
}

Result<void> ControlLines::readResume(const Json& line)
{
    return requiredCount(line, "step").map([&](Step step) { m_recorder.resumeFrom(step); });
}

Result<void> ControlLines::readCheckpoint(const Json& line)
{
    if (const Json& path = member(line, "path"); !path.is_null() && !path.is_string())
        return failure("path: use a string");
    return requiredCount(line, "step").map([&](Step step) {
        m_recorder.checkpointSaved(step, textMember(line, "path"));
    });
}

Result<void> ControlLines::readArtifact(const Json& line)
{
    if (textMember(line, "path").empty())
        return failure("path: use a string");
    const std::string kind = textMember(line, "kind");
    m_recorder.addArtifact(kind.empty() ? "artifact" : kind, textMember(line, "path"));
    return {};
}

Result<void> ControlLines::readSummary(const Json& line)
{
    return requiredNumbers(line, "values").map([&](const Metrics& values) {
        logWithWriter(
            m_recorder, [values](SaveFolderWriter& writer) { writer.setSummary(values); }, weightOf(values));
    });
}

Result<void> ControlLines::readDescription(const Json& line)
{
    Json fields = Json::object();
    for (const char* const key : {"name", "group", "notes"}) {
        if (!member(line, key).is_null() && !member(line, key).is_string())
            return failure(std::string(key) + ": use a string");
        fields[key] = textMember(line, key);
    }
    const Json& tags = member(line, "tags");
    if (!tags.is_null() && !isListOfStrings(tags))
        return failure("tags: use a list of strings");
    fields["tags"] = tags.is_null() ? Json::array() : tags;
    for (const char* const key : {"id", "project"}) {
        if (member(line, key).is_string())
            fields[key] = textMember(line, key);
        else if (!member(line, key).is_null())
            return failure(std::string(key) + ": use a string");
    }
    if (const Json& fork = member(line, "forked_from"); !fork.is_null()) {
        const Result<Step> step = requiredCount(fork, "step");
        if (!step || textMember(fork, "id").empty())
            return failure("forked_from: use an object with the parent's id and a step");
        fields["forked_from"] = {{"id", textMember(fork, "id")}, {"step", *step}};
    }
    const std::size_t weight = jsonText(fields, JsonDialect::Python).size();
    withWriter(
        m_recorder, [kept = std::move(fields)](SaveFolderWriter& writer) { writer.addEvent("description", kept); },
        weight);
    return {};
}

Result<void> ControlLines::readAlert(const Json& line)
{
    const std::string title = textMember(line, "title");
    const std::string text = textMember(line, "text");
    const Result<Step> step = requiredCount(line, "step");
    if (title.empty() || !step)
        return failure(step ? Error{"title: use a string"} : step.error());
    withWriter(
        m_recorder,
        [=](SaveFolderWriter& writer) {
            writer.addEvent("alert", {{"step", *step}, {"title", title}, {"text", text}});
        },
        128 + title.size() + text.size());
    return {};
}

Result<void> ControlLines::readAxis(const Json& line)
{
    for (const char* const key : {"pattern", "axis"}) {
        if (!member(line, key).is_string())
            return failure(std::string(key) + ": use a string");
    }
    const std::string pattern = textMember(line, "pattern");
    const std::string axis = textMember(line, "axis");
    withWriter(
        m_recorder, [=](SaveFolderWriter& writer) { writer.declareAxis(pattern, axis); },
        128 + pattern.size() + axis.size());
    return {};
}

Result<void> ControlLines::readGoal(const Json& line)
{
    if (!member(line, "pattern").is_string())
        return failure("pattern: use a string");
    if (!member(line, "better").is_null() && !isOneOf(textMember(line, "better"), {"higher", "lower"}))
        return failure("better: use higher, lower or null");
    const Json fields{{"pattern", member(line, "pattern")}, {"better", member(line, "better")}};
    withWriter(
        m_recorder, [fields](SaveFolderWriter& writer) { writer.addEvent("goal", fields); },
        128 + textMember(line, "pattern").size());
    return {};
}

Result<void> ControlLines::readOffer(const Json& line)
{
    if (!isListOfStrings(member(line, "metrics")))
        return failure("metrics: use a list of strings");
    const auto keepPolicy = [shared = m_sharedPolicy](const CapturePolicy& policy) {
        const std::scoped_lock lock(shared->mutex);
        shared->hasChanged = shared->hasChanged || shared->policy != policy;
        shared->policy = policy;
    };
    const auto names = member(line, "metrics").get<std::vector<std::string>>();
    withWriter(
        m_recorder, [=](SaveFolderWriter& writer) { writer.offerMetrics(names, keepPolicy); },
        128 + jsonText(line, JsonDialect::Python).size());
    return {};
}

std::optional<CapturePolicy> ControlLines::takeChangedPolicy()
{
    const std::scoped_lock lock(m_sharedPolicy->mutex);
    const bool hasChanged = std::exchange(m_sharedPolicy->hasChanged, false);
    return hasChanged ? m_sharedPolicy->policy : std::nullopt;
}

Result<void> ControlLines::readSteering(const Json& line)
{
    if (!m_pendingCommands || !m_wantsReplies)
        return failure("commands reach only a trainer that writes to the recorder's standard input and has asked for "
                       "replies");
    const Steering steering = Steering::in(line);
    if (steering.actions.size() != member(line, "actions").size() ||
        steering.knobs.size() != member(line, "knobs").size())
        return failure(fmt::format("actions and knobs: use a list of names and a list of objects, {} at most",
                                   limits::actionsAndKnobs));
    return steering.checkDeclaration().map([&] {
        const auto declare = [steering, pendingCommands = m_pendingCommands](SaveFolderWriter& writer) {
            writer.commands().declare(steering.actions, steering.knobs, pendingCommands);
        };
        withWriter(m_recorder, declare, 0);
    });
}

Result<void> ControlLines::readTaken(const Json& line)
{
    const CommandRecord offered = CommandRecord::in(member(line, "command"));
    if (offered.id.empty() || offered.command.name.empty())
        return failure("command: use the object that was offered");
    return requiredCount(line, "step").map([&](Step step) {
        const auto note = [=, isAhead = flagMember(line, "ahead", false)](SaveFolderWriter& writer) {
            writer.commandTaken(offered, step, isAhead);
        };
        withWriter(m_recorder, note, 0);
    });
}

Result<void> ControlLines::readDone(const Json& line)
{
    const std::string action = textMember(line, "action");
    if (action.empty())
        return failure("action: use a string");
    const Json& error = member(line, "error");
    const std::optional<std::string> reason = error.is_null() ? std::nullopt : std::optional(displayText(error));
    withWriter(
        m_recorder, [=](SaveFolderWriter& writer) { writer.commands().noteDone(action, reason); }, 0);
    return {};
}

Result<void> ControlLines::readDropped(const Json& line)
{
    const std::int64_t count = integerMember(line, "count").value_or(-1);
    if (count < 0 || count > std::numeric_limits<std::int32_t>::max())
        return failure("count: use a whole number from 0 to 2,147,483,647");
    m_droppedBySender += count;
    m_recorder.noteDropped(count);
    return {};
}

Result<void> ControlLines::readFinish(const Json& line)
{
    const std::string how = member(line, "how").is_null() ? "finished" : textMember(line, "how");
    if (!isOneOf(how, {"finished", "crashed", "stopped"}))
        return failure("how: use finished, crashed or stopped");
    m_finish = {outcomeNamed(how), textMember(line, "reason"), flagMember(line, "asked", true)};
    return {};
}

} // namespace stepwatch::cli
