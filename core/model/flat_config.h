#pragma once

#include "stepwatch/base/types.h"

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stepwatch {

struct ConfigValue {
    std::string text;
    std::optional<double> number; ///< Also set for a number stored as text, as MLflow stores them.
    const Json* json = nullptr;   ///< Points into the config that was flattened.

    bool operator==(const ConfigValue& other) const
    {
        return text == other.text || (number && other.number && *number == *other.number && std::abs(*number) < 9e15);
    }
};

/// A config flattened to dotted keys, and sorted by them. A list of scalars stays one value.
///
/// It is indexed, since each keystroke in a filter searches the configs of all runs.
class FlatConfig {
public:
    using Item = std::pair<std::string, ConfigValue>;
    using Iterator = std::vector<Item>::const_iterator;

    FlatConfig() = default;
    /// Of items with one key, the last is kept.
    explicit FlatConfig(std::vector<Item> items);

    Iterator begin() const { return m_items.begin(); }

    Iterator end() const { return m_items.end(); }

    bool empty() const { return m_items.empty(); }

    Iterator find(std::string_view key) const;
    /// Whether some value has this text, ignoring ASCII case.
    bool hasValue(std::string_view text) const;

    /// Equal for configs that have the same keys.
    std::uint64_t hashOfKeys() const { return m_hashOfKeys; }

    friend const ConfigValue* lookUp(const FlatConfig& config, std::string_view key);

private:
    struct Word {
        std::uint32_t hash = 0;
        std::uint32_t item = 0;
    };

    /// The items that may have `word` as their value, or as the last part of their key.
    std::span<const Word> candidatesFor(std::string_view word) const;

    std::vector<Item> m_items;
    std::vector<Word> m_words; ///< Sorted.
    std::uint64_t m_hashOfKeys = 0;
};

FlatConfig flatten(const Json& config);

/// Finds a value by its whole key, or else by the key's end: `lr` finds `optim.lr`. Returns null if there is none.
const ConfigValue* lookUp(const FlatConfig& config, std::string_view key);

} // namespace stepwatch
