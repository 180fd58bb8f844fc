#include "stepwatch/model/flat_config.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

namespace stepwatch {
namespace {

void flattenInto(const Json& value, const std::string& key, std::vector<FlatConfig::Item>& flat)
{
    const bool opens = value.is_object() ||
                       (value.is_array() &&
                        std::any_of(value.begin(), value.end(), [](const Json& item) { return item.is_object(); }));
    if (opens && (!value.empty() || key.empty())) {
        for (const auto& item : value.items())
            flattenInto(item.value(), key.empty() ? item.key() : key + "." + item.key(), flat);
        return;
    }
    std::string text = displayText(value);
    const auto number = parseDouble(text);
    flat.emplace_back(key, ConfigValue{std::move(text), number, &value});
}

std::string_view lastPartOfKey(std::string_view key)
{
    return key.substr(key.rfind('.') + 1);
}

std::uint32_t hashIgnoringCase(std::string_view text)
{
    std::uint32_t hash = 0;
    // An ASCII letter differs from its capital in this one bit.
    for (const char c : text)
        hash = hash * 131 + (static_cast<unsigned char>(c) | 0x20U);
    return hash;
}

} // namespace

FlatConfig::FlatConfig(std::vector<Item> items)
{
    std::vector<Item*> sorted(items.size());
    std::iota(sorted.begin(), sorted.end(), items.data());
    std::ranges::stable_sort(sorted, {}, &Item::first);
    m_items.reserve(items.size());
    m_words.reserve(2 * items.size());
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        if (i + 1 < sorted.size() && sorted[i]->first == sorted[i + 1]->first)
            continue;
        const auto place = static_cast<std::uint32_t>(m_items.size());
        const auto& [key, value] = m_items.emplace_back(std::move(*sorted[i]));
        m_words.push_back({hashIgnoringCase(lastPartOfKey(key)), place});
        m_words.push_back({hashIgnoringCase(value.text), place});
        m_hashOfKeys = m_hashOfKeys * 131 + std::hash<std::string>()(key);
    }
    std::ranges::stable_sort(m_words, {}, &Word::hash);
}

FlatConfig::Iterator FlatConfig::find(std::string_view key) const
{
    const auto found = std::ranges::lower_bound(m_items, key, {}, &Item::first);
    return found != end() && found->first == key ? found : end();
}

std::span<const FlatConfig::Word> FlatConfig::candidatesFor(std::string_view word) const
{
    const auto [first, last] = std::ranges::equal_range(m_words, hashIgnoringCase(word), {}, &Word::hash);
    return {first, last};
}

bool FlatConfig::hasValue(std::string_view text) const
{
    return std::ranges::any_of(candidatesFor(text), [&](const Word& word) {
        return lowerCase(m_items[word.item].second.text) == lowerCase(text);
    });
}

FlatConfig flatten(const Json& config)
{
    std::vector<FlatConfig::Item> items;
    flattenInto(config, {}, items);
    return FlatConfig(std::move(items));
}

const ConfigValue* lookUp(const FlatConfig& config, std::string_view key)
{
    const std::span<const FlatConfig::Word> candidates = config.candidatesFor(lastPartOfKey(key));
    if (const auto exact = candidates.size() > 1 ? config.find(key) : config.end(); exact != config.end())
        return &exact->second;
    const FlatConfig::Item* best = nullptr;
    for (const FlatConfig::Word& word : candidates) {
        const FlatConfig::Item& item = config.m_items[word.item];
        const std::string& whole = item.first;
        const bool matches = whole == key || (whole.ends_with(key) && whole[whole.size() - key.size() - 1] == '.');
        if (matches && (best == nullptr || whole.size() < best->first.size()))
            best = &item;
    }
    return best == nullptr ? nullptr : &best->second;
}

} // namespace stepwatch
