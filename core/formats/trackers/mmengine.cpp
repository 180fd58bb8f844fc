#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/json_lines.h"

namespace stepwatch {
namespace {

/// MMEngine writes `<time>/<time>.log`, and the same rows twice below it: `vis_data/scalars.json` and
/// `vis_data/<time>.json`.
std::unique_ptr<Source> openMmEngineScalars(Candidate& file)
{
    return file.path().ends_with("/vis_data/scalars.json") ? followJsonLines(file.path(), {.choice = file.choice()})
                                                           : nullptr;
}

bool ownsVisData(const Storage& storage, const std::string& folder, std::string_view subfolder)
{
    return subfolder == "vis_data" &&
           storage.stat(joinPath(folder, "vis_data/scalars.json")).value_or(FileInfo{}).kind == FileKind::File;
}

} // namespace

Format mmEngineFormat()
{
    return {.name = "mmengine",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openMmEngineScalars,
            .ownsSubfolder = ownsVisData};
}

} // namespace stepwatch
