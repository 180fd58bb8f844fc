#include "stepwatch/storage/path_hint.h"

#include "stepwatch/base/text/text.h"

#include <algorithm>

namespace stepwatch {

std::string hintForMissing(const Storage& storage, const std::string& absolute)
{
    if (const auto info = storage.stat(absolute); !info || info->kind != FileKind::Missing)
        return {};
    std::vector<std::string> names;
    for (FolderEntry& entry : storage.listNames(std::string(folderOf(absolute))).value_or(std::vector<FolderEntry>()))
        names.push_back(std::move(entry.name));
    std::ranges::sort(names);
    const auto nearest = nearestName(fileNameOf(absolute), names);
    return nearest && *nearest != fileNameOf(absolute) ? "; did you mean '" + *nearest + "'?" : "";
}

} // namespace stepwatch
