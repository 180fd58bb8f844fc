#pragma once

#include "stepwatch/analysis/sweep/config_columns.h"

namespace stepwatch {

/// Groups by every setting that differs, so that members differ only in their seeds and labels.
constexpr std::string_view allButTheSeed = "all but the seed";

struct Group {
    std::string label;
    std::vector<std::optional<ConfigValue>> values = {}; ///< One for each key; nothing where its members lack it.
    std::vector<RunPtr> members = {};
};

struct Grouping {
    std::vector<std::string> keys;
    std::vector<Group> groups; ///< In the order of their values.
    std::string warning = {};  ///< Set if allButTheSeed has pooled runs that may differ in more than their seeds.

    /// `text` is allButTheSeed, config keys or `group` with commas between them, or a glob whose first `*` picks the
    /// part of a run's name that members share, as in `*-seed*`. A key that no run has is an error.
    static Result<Grouping> of(std::string_view text, std::span<const Subject> subjects);
    /// By the settings among `columns`, which are those of `subjects`.
    static Grouping bySettings(std::span<const ConfigColumn> columns, std::span<const Subject> subjects);
};

} // namespace stepwatch
