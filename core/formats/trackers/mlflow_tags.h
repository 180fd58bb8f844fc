#pragma once

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/model/provenance.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

/// Applies a tag that describes the launch, and ignores any other. MLflow keeps the script, but not its arguments.
inline void addMlflowSourceTag(RunDetails& details, std::string_view key, std::string_view value)
{
    if (!skipPrefix(key, "mlflow.source.") ||
        !isOneOf(key, {"name", "git.commit", "git.branch", "git.repoURL", "git.dirty"}))
        return;
    editLaunch(details, [&](Provenance& launch) {
        if (key == "name") {
            launch.command = {std::string(value)};
            launch.isCommandPartial = true;
        } else if (key == "git.dirty") {
            launch.dirty = lowerCase(value) == "true";
        } else {
            (key == "git.commit" ? launch.commit : key == "git.branch" ? launch.branch : launch.remote) = value;
        }
    });
}

/// The times are in Unix milliseconds, and zero if unknown.
inline void addMlflowTimes(RunDetails& details, double start, double end)
{
    if (start <= 0)
        return;
    editLaunch(details, [&](Provenance& launch) {
        launch.started = start / 1000;
        // A run that is resumed keeps its earlier end until it ends again.
        if (details.outcome && end >= start)
            launch.ended = end / 1000;
    });
}

/// Applies a tag from either of MLflow's stores. MLflow keeps the run's name and description as tags too.
inline void addMlflowTag(RunDetails& details, std::string_view key, std::string_view value)
{
    addMlflowSourceTag(details, key, trimmed(value));
    if (key == "mlflow.runName")
        details.ownName = asUtf8(trimmed(value));
    else if (key == "mlflow.note.content")
        details.notes = asUtf8(value);
    else if (key != "mlflow.log-model.history")
        details.tags.push_back(asUtf8(key) + "=" + asUtf8(trimmed(value)));
}

constexpr std::string_view mlflowTablesTag = "mlflow.loggedArtifacts";

/// Adds the tables that `log_table` lists in `mlflowTablesTag`. They have no step. `folder` is the parent of
/// `artifacts`.
inline void addMlflowTables(MediaTable& media, const std::string& folder, std::string_view tagValue)
{
    for (const Json& artifact : parseJson(tagValue).value_or(Json())) {
        const std::string name = textMember(artifact, "path");
        if (textMember(artifact, "type") != "table" || !name.ends_with(".json")) {
            media.noteUnshown("Parquet table");
            continue;
        }
        const MediaTable::Id id = media.idOf(name.substr(0, name.rfind('.')), MediaKind::Table);
        media.setCounting(id, MediaSeries::Counting::None);
        media.add(id, {.place = std::make_shared<const MediaPlace>(MediaPlace{folder, "artifacts/" + name})});
    }
}

} // namespace stepwatch
