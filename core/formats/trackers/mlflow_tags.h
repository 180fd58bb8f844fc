#pragma once

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/parsed_run.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

/// Applies a tag from either of MLflow's stores. MLflow keeps the run's name and description as tags too.
inline void addMlflowTag(RunDetails& details, std::string_view key, std::string_view value)
{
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
