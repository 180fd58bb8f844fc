#pragma once

#include <functional>
#include <iterator>
#include <vector>

namespace stepwatch {

/// What `function`, or a pointer to a member, gives for each of `items`, in their order.
template <typename Range, typename Function>
auto transformed(const Range& items, const Function& function)
{
    std::vector<std::remove_cvref_t<decltype(std::invoke(function, *std::begin(items)))>> results;
    results.reserve(static_cast<std::size_t>(std::size(items)));
    for (const auto& item : items)
        results.push_back(std::invoke(function, item));
    return results;
}

/// The first index below `end` for which `holds` is true, or `end`. Once true, it must stay true.
template <typename Predicate>
std::size_t firstIndexWhere(std::size_t end, const Predicate& holds)
{
    std::size_t begin = 0;
    while (begin < end) {
        if (const std::size_t middle = begin + (end - begin) / 2; holds(middle))
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

} // namespace stepwatch
