#pragma once

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

/// Finds names by a few words of them, in any order and case.
class NameSearch {
public:
    explicit NameSearch(std::span<const std::string> names = {});

    /// The places of the names that have every word: the very name first, then those in which the words start words,
    /// and the shorter before the longer. With no word, all in their own order.
    std::vector<std::size_t> find(std::string_view words) const;

private:
    std::vector<std::string> m_names;
};

} // namespace stepwatch
