#include "stepwatch/engine/name_search.h"

#include "stepwatch/base/ranges.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <cctype>

namespace stepwatch {
namespace {

bool startsAWordIn(std::string_view name, std::string_view word)
{
    for (std::size_t at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
        if (at == 0 || std::isalnum(static_cast<unsigned char>(name[at - 1])) == 0)
            return true;
    }
    return false;
}

} // namespace

NameSearch::NameSearch(std::span<const std::string> names) : m_names(transformed(names, lowerCase)) {}

std::vector<std::size_t> NameSearch::find(std::string_view words) const
{
    const std::string typed = lowerCase(words);
    std::vector<std::string_view> parts = split(typed, ' ');
    std::erase(parts, "");
    std::vector<std::tuple<std::ptrdiff_t, std::size_t, std::size_t>> matches;
    for (std::size_t place = 0; place < m_names.size(); ++place) {
        const std::string& name = m_names[place];
        if (!std::ranges::all_of(parts, [&](std::string_view word) { return contains(name, word); }))
            continue;
        const auto inside =
            std::ranges::count_if(parts, [&](std::string_view word) { return !startsAWordIn(name, word); });
        matches.emplace_back(inside, parts.empty() ? 0 : name.size(), place);
    }
    std::ranges::sort(matches);
    return transformed(matches, [](const auto& match) { return std::get<2>(match); });
}

} // namespace stepwatch
