#include "stepwatch/engine/name_globs.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace stepwatch {

bool isSelectedBy(std::span<const std::string> patterns, std::string_view name)
{
    return anyGlobMatches(patterns, name) || std::ranges::find(patterns, name) != patterns.end();
}

std::string noMatchMessage(std::string_view kind, const std::string& pattern, std::span<const std::string> names)
{
    const auto nearest = nearestName(pattern, names);
    return fmt::format("no {} matches '{}'{}", kind, pattern,
                       nearest ? "; did you mean '" + *nearest + "'?" : "; 'stepwatch ls' lists the names");
}

} // namespace stepwatch
