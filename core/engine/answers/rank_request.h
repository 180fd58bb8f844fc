#pragma once

#include "stepwatch/base/result.h"

#include <optional>
#include <string>

namespace stepwatch {

struct ViewSettings;

/// How a command is asked to rank. What it leaves open goes by the view, which may be a workspace's.
struct RankRequest {
    std::string metric = {};
    std::optional<bool> highestFirst = {};
    std::string at = {}; ///< As it was typed, since what `30m` means depends on the axis.
    std::optional<std::size_t> last = {};
    bool takesBest = false;
    std::string axis = {};
    std::optional<std::string> groupBy = {};

    /// Another metric does away with the view's direction, and another axis with its budget. Fails for a budget that
    /// is no position on the axis.
    Result<void> applyTo(ViewSettings& view) const;
};

} // namespace stepwatch
