#pragma once

#include "stepwatch/base/text/text.h"

#include <cstddef>

namespace stepwatch {

/// Assigns indices to names in the order in which they are first seen.
///
/// Trainers log the same names in the same order at every step. So a lookup first tries the name that followed the
/// previous name last time, and hashes only if that guess is wrong.
class NameIndex {
public:
    static constexpr std::size_t none = static_cast<std::size_t>(-1);

    std::size_t size() const { return m_entries.size(); }

    const std::string& name(std::size_t index) const { return m_entries[index].name; }

    /// Returns the index of `name`, or `none` if it has not been added.
    [[gnu::always_inline]] std::size_t find(std::string_view name)
    {
        if (m_previous != none) {
            const std::size_t guess = m_entries[m_previous].successor;
            const std::string& guessed = m_entries[guess].name;
            if (guessed.size() == name.size() && areSameBytes(guessed.data(), name.data(), name.size()))
                return m_previous = guess;
        }
        return search(name);
    }

    /// Adds `name`, which must be new, and returns its index.
    std::size_t add(std::string_view name)
    {
        m_indexByName.emplace(name, m_entries.size());
        m_entries.push_back({std::string(name), 0});
        return visit(m_entries.size() - 1);
    }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_entries, m_previous);
        if (Archive::is_loading::value) {
            m_indexByName.clear();
            m_indexByName.reserve(m_entries.size());
            for (const Entry& entry : m_entries)
                m_indexByName.emplace(entry.name, m_indexByName.size());
        }
    }

private:
    struct Entry {
        std::string name;
        std::size_t successor = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(name, successor);
        }
    };

    [[gnu::noinline]] std::size_t search(std::string_view name)
    {
        const auto found = m_indexByName.find(name);
        return found == m_indexByName.end() ? none : visit(found->second);
    }

    std::size_t visit(std::size_t index)
    {
        if (m_previous != none)
            m_entries[m_previous].successor = index;
        return m_previous = index;
    }

    std::vector<Entry> m_entries;
    TextMap<std::size_t> m_indexByName;
    std::size_t m_previous = none;
};

} // namespace stepwatch
