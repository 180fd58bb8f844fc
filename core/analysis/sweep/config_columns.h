#pragma once

#include "stepwatch/query/evaluator.h"

namespace stepwatch {

/// One config key across many runs.
struct ConfigColumn {
    enum class Role {
        Setting,
        Seed,
        Label, ///< The key only identifies runs, as an output path or a job's number does.
    };

    std::string key;
    std::vector<ConfigValue> levels = {};  ///< Its distinct values: numbers in rising order, and then texts.
    std::vector<std::size_t> levelOf = {}; ///< Each run's index in `levels`; `levels.size()` if it lacks the key.
    Role role = Role::Setting;

    /// `key` may be the end of a key, such as `lr`; the column then gets the whole key.
    static ConfigColumn of(std::string_view key, std::span<const Subject> subjects);
    /// The column of one of `runFieldNames`, other than `tag`.
    static ConfigColumn ofRunField(std::string_view field, std::span<const Subject> subjects);

    bool isNumeric() const { return !levels.empty() && levels.back().number.has_value(); }

    /// The run's value; null if it lacks the key.
    const ConfigValue* valueOf(std::size_t run) const
    {
        return levelOf[run] < levels.size() ? &levels[levelOf[run]] : nullptr;
    }
};

/// Whether the key's name is that of a seed.
bool isSeedKey(std::string_view key);

/// The keys in which the runs differ, in natural order. Runs with no config at all make no key differ.
std::vector<ConfigColumn> differingColumns(std::span<const Subject> subjects);

/// Shortens each key to its last part, such as `lr` for `optim.lr`, unless that would be unclear.
std::vector<std::string> shortKeys(std::span<const std::string> keys);

} // namespace stepwatch
