#pragma once

#include "stepwatch/query/evaluator.h"

namespace stepwatch {

/// One config key across many runs.
struct ConfigColumn {
    enum class Role {
        Setting,
        Seed,
        Label, ///< Only tells the runs apart, as an output path or a job's number does.
    };

    std::string key;
    std::vector<ConfigValue> levels = {};  ///< Its distinct values: numbers in rising order, and then texts.
    std::vector<std::size_t> levelOf = {}; ///< For each run; one past the last level if it lacks the key.
    Role role = Role::Setting;

    /// `key` may be the end of one, and is then replaced by the whole.
    static ConfigColumn of(std::string_view key, std::span<const Subject> subjects);
    /// The column `group`, of what the runs were given as `init(group=…)`.
    static ConfigColumn ofWritersGroup(std::span<const Subject> subjects);

    bool isNumeric() const { return !levels.empty() && levels.back().number.has_value(); }

    /// Null if the run lacks the key.
    const ConfigValue* valueOf(std::size_t run) const
    {
        return levelOf[run] < levels.size() ? &levels[levelOf[run]] : nullptr;
    }
};

/// The keys in which the runs differ, in natural order. Runs with no config at all make no key differ.
std::vector<ConfigColumn> differingColumns(std::span<const Subject> subjects);

/// The last part of each key, as `lr` of `optim.lr`, where that says enough; otherwise the whole.
std::vector<std::string> shortKeys(std::span<const std::string> keys);

} // namespace stepwatch
