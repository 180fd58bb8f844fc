#pragma once

#include "stepwatch/base/text/glob.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>

namespace stepwatch {

/// Whether the metric filter keeps a name. A filter is a search, or several with `|` between them.
inline bool metricFilterMatches(std::string_view filter, std::string_view name)
{
    const auto matches = [&](std::string_view part) { return !trimmed(part).empty() && searchMatches(part, name); };
    return searchMatches(filter, name) || (contains(filter, "|") && std::ranges::any_of(split(filter, '|'), matches));
}

} // namespace stepwatch
