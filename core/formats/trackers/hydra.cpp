#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/model/provenance.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Drops the sections on logging, help and sweeps, which are most of `hydra.yaml` and slow to parse.
std::string launchSectionsOf(std::string_view text)
{
    std::string kept;
    bool isWanted = true;
    for (const std::string_view line : split(text, '\n')) {
        if (line.size() > 2 && line.starts_with("  ") && isLetter(line[2]))
            isWanted = isOneOf(trimmed(line), {"overrides:", "job:", "runtime:"});
        // Empty lines keep the line numbers of an error right.
        kept.append(isWanted ? line : "") += '\n';
    }
    return kept;
}

/// Hydra keeps the job's name, which is by default the script's, and not the command that started it.
void addHydraLaunch(Contents& contents, const std::string& job, const Json& overrides, const std::string& cwd)
{
    editLaunch(contents.parsedRun().editDetails(), [&](Provenance& launch) {
        if (!job.empty())
            launch.command.push_back(job);
        for (const Json& word : overrides)
            launch.command.push_back(displayText(word));
        launch.isCommandPartial = true;
        launch.cwd = cwd;
    });
}

Result<void> parseHydraSettings(const std::string& text, Contents& contents)
{
    return parseYaml(launchSectionsOf(text)).map([&](const Json& settings) {
        const Json& hydra = member(settings, "hydra");
        addHydraLaunch(contents, textMember(member(hydra, "job"), "name"), member(member(hydra, "overrides"), "task"),
                       textMember(member(hydra, "runtime"), "cwd"));
    });
}

Result<void> parseHydraOverrides(const std::string& text, Contents& contents)
{
    return parseYaml(text).map([&](const Json& overrides) { addHydraLaunch(contents, {}, overrides, {}); });
}

std::unique_ptr<Source> openHydraFile(Candidate& file)
{
    if (file.name() == ".hydra/hydra.yaml")
        return followDocument(file.path(), limits::yamlBytes, parseHydraSettings);
    // The settings repeat the overrides.
    if (file.name() != ".hydra/overrides.yaml" ||
        file.storage().stat(joinPath(file.folder(), ".hydra/hydra.yaml")).value_or(FileInfo{}).kind == FileKind::File)
        return nullptr;
    return followDocument(file.path(), limits::yamlBytes, parseHydraOverrides);
}

} // namespace

Format hydraFormat()
{
    return {.name = "hydra", .role = FormatRole::Companion, .open = openHydraFile};
}

} // namespace stepwatch
