#include "stepwatch/workspace/notes_json.h"

#include "stepwatch/base/json/json_reader.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <sstream>

namespace stepwatch {
namespace {

std::string hashText(std::uint64_t hash)
{
    return fmt::format("{:x}", hash);
}

std::uint64_t hashIn(const Json& json, const char* key)
{
    return std::strtoull(json.value(key, "").c_str(), nullptr, 16);
}

} // namespace

/// A metric's samples are stored as one string, since a list would take a line per number for thousands of runs.
Json fingerprintJson(const RunFingerprint& fingerprint)
{
    Json samples = Json::object();
    for (const auto& [metric, step, index, value, time] : fingerprint.samples) {
        const std::string earlier = samples.contains(metric) ? samples[metric].get<std::string>() + "  " : "";
        samples[metric] = fmt::format("{}{} {} {} {}", earlier, step, index, value, time);
    }
    return {{"samples", std::move(samples)},
            {"points", fingerprint.points},
            {"results", hashText(fingerprint.results)},
            {"config", hashText(fingerprint.config)},
            {"identity", hashText(fingerprint.identity)},
            {"name", fingerprint.name},
            {"format", fingerprint.format},
            {"has_lookalike", fingerprint.hasLookalike}};
}

RunFingerprint fingerprintIn(const Json& json)
{
    RunFingerprint fingerprint{.points = json.value("points", std::size_t{0}),
                               .results = hashIn(json, "results"),
                               .config = hashIn(json, "config"),
                               .identity = hashIn(json, "identity"),
                               .name = json.value("name", ""),
                               .format = json.value("format", ""),
                               .hasLookalike = json.value("has_lookalike", false)};
    for (const auto& metric : member(json, "samples").items()) {
        std::istringstream numbers(metric.value().get<std::string>());
        numbers.imbue(std::locale::classic());
        RunFingerprint::Sample sample{metric.key()};
        while (numbers >> sample.step >> sample.index >> sample.value >> sample.time)
            fingerprint.samples.push_back(sample);
    }
    return fingerprint;
}

Json noteRecordJson(const NoteRecord& record)
{
    const RunNotes& notes = record.notes;
    Json steps = Json::array();
    for (const auto& [step, text] : notes.steps)
        steps.push_back({{"step", step}, {"text", text}});
    Json json{{"run", record.runId}, {"name", notes.name},        {"tags", notes.tags},
              {"text", notes.text},  {"steps", std::move(steps)}, {"hidden", notes.archived}};
    if (const std::optional<Stitch>& stitch = notes.stitch)
        json["continues"] = {{"run", stitch->earlier}, {"step", stitch->step}, {"counts_afresh", stitch->countsAfresh}};
    if (!notes.training.empty())
        json["training"] = notes.training;
    json["edits"] = record.edits;
    if (record.fingerprint) {
        json["fingerprint"] = fingerprintJson(*record.fingerprint);
        json["fingerprint_time"] = record.fingerprintTime;
    }
    return json;
}

NoteRecord noteRecordIn(const Json& json)
{
    NoteRecord record{json.at("run").get<std::string>(), notesIn(json)};
    for (const auto& field : member(json, "edits").items())
        field.value().get_to(record.edits[field.key()]);
    if (const Json& fingerprint = member(json, "fingerprint"); !fingerprint.is_null())
        record.fingerprint = fingerprintIn(fingerprint);
    record.fingerprintTime = json.value("fingerprint_time", std::int64_t{0});
    return record;
}

RunNotes notesIn(const Json& json)
{
    RunNotes notes{json.value("name", ""), json.value("tags", std::set<std::string>()), json.value("text", "")};
    for (const Json& note : member(json, "steps"))
        notes.steps[note.at("step").get<Step>()] = note.at("text").get<std::string>();
    notes.archived = json.value("hidden", false);
    if (const Json& stitch = member(json, "continues"); !stitch.is_null())
        notes.stitch = {stitch.at("run").get<std::string>(), stitch.at("step").get<Step>(),
                        stitch.value("counts_afresh", false)};
    notes.training = json.value("training", "");
    return notes;
}

} // namespace stepwatch
