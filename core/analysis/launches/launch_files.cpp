#include "stepwatch/analysis/launches/launch_files.h"

#include "stepwatch/analysis/launches/patches.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/media/item_reader.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

Result<std::string> bytesOfLaunchFile(const Provenance& launch, const std::string& name)
{
    return readFileOfRun(launch.folder, name, launchFileBytes).map_error([&](const Error& error) {
        return error.prefixed(excerpt(name) + ": ");
    });
}

/// Sacred lists the packages in its `run.json`. The others have a line for each.
std::string requirementsIn(const std::string& name, std::string bytes)
{
    if (!name.ends_with(".json"))
        return decodeText(std::move(bytes));
    const Json run = parseJson(bytes).value_or(Json());
    std::string lines;
    for (const Json& requirement : member(member(run, "experiment"), "dependencies"))
        lines += displayText(requirement) + "\n";
    return lines;
}

} // namespace

Result<std::string> storedPatchOf(const Provenance& launch)
{
    return launch.patchFile.empty() ? std::string() : bytesOfLaunchFile(launch, launch.patchFile);
}

Result<std::size_t> changedLinesOf(const Provenance& launch)
{
    return storedPatchOf(launch).and_then([](const std::string& text) {
        return parsePatch(text).map([](const std::vector<FilePatch>& files) {
            std::size_t count = 0;
            for (const FilePatch& file : files) {
                for (const PatchHunk& hunk : file.hunks)
                    count += std::ranges::count_if(hunk.lines, [](std::string_view line) { return line[0] != ' '; });
            }
            return count;
        });
    });
}

Result<std::map<std::string, std::string>> packagesOf(const Provenance& launch)
{
    return bytesOfLaunchFile(launch, launch.packagesFile).map([&](std::string bytes) {
        const std::string text = requirementsIn(launch.packagesFile, std::move(bytes));
        std::map<std::string, std::string> versions;
        for (const std::string_view line : split(text, '\n')) {
            const std::size_t end = std::min(line.find("=="), line.find(" @ "));
            if (end == std::string_view::npos || trimmed(line).starts_with('#'))
                continue;
            std::string name = lowerCase(redactedText(trimmed(line.substr(0, end))));
            std::ranges::replace_if(
                name, [](char c) { return c == '_' || c == '.'; }, '-');
            versions.try_emplace(std::move(name), redactedText(trimmed(line.substr(end + 2))));
        }
        return versions;
    });
}

} // namespace stepwatch
