#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

Result<void> parseCheckpointFile(Checkpoint checkpoint, std::string_view name, const std::string& text,
                                 Contents& contents)
{
    if (name == "config.json") {
        auto config = parseJson(text);
        if (!config)
            return failure(config.error());
        checkpoint.config = std::make_shared<const Json>(redactedJson(std::move(*config)));
    } else if (name == "data_paths.txt") {
        checkpoint.dataPaths = std::make_shared<const std::string>(redactedText(asUtf8(text)));
    }
    contents.parsedRun().editDetails().checkpoints.push_back(std::move(checkpoint));
    return {};
}

std::unique_ptr<Source> openCheckpointFile(Candidate& file)
{
    const std::string folder(folderOf(file.name()));
    const std::string name(fileNameOf(file.name()));
    const auto step = checkpointStep(folder);
    if (!step || !isOneOf(name, {"config.json", "data_paths.txt", ".metadata.json"}))
        return nullptr;
    return followDocument(
        file.path(), limits::configBytes,
        [checkpoint = Checkpoint{*step, folder, {}, {}}, name](const std::string& text, Contents& contents) {
            return parseCheckpointFile(checkpoint, name, text, contents);
        });
}

} // namespace

Format checkpointFormat()
{
    return {.name = "checkpoint", .role = FormatRole::Anchor, .open = openCheckpointFile};
}

} // namespace stepwatch
