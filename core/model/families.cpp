#include "stepwatch/model/families.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <numeric>

namespace stepwatch {
namespace {

constexpr std::string_view numberMark = "{N}";

bool countsLayers(const Family& family)
{
    std::string word = lowerCase(family.prefix);
    word.erase(word.find_last_not_of("_./ -s[") + 1);
    return word.ends_with("layer") || word.ends_with("block") || word.ends_with(".h");
}

bool isWorthAMap(const Family& family, std::span<const std::string> names)
{
    if (family.members.size() < (countsLayers(family) ? 4 : 6))
        return false;
    std::vector<int> numbers;
    for (const std::size_t member : family.members)
        numbers.push_back(family.numberIn(names[member]).value_or(0));
    std::ranges::sort(numbers);
    int stride = 0;
    for (const int number : numbers)
        stride = std::gcd(stride, number - numbers.front());
    return std::ranges::adjacent_find(numbers) == numbers.end() &&
           (countsLayers(family) || (numbers.back() - numbers.front()) / stride < 2 * std::ssize(numbers));
}

} // namespace

Family Family::named(std::string_view pattern)
{
    const std::size_t mark = std::min(pattern.find(numberMark), pattern.size());
    return {std::string(pattern.substr(0, mark)),
            std::string(pattern.substr(std::min(mark + numberMark.size(), pattern.size())))};
}

std::optional<int> Family::numberIn(std::string_view name) const
{
    if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) || !name.ends_with(suffix))
        return std::nullopt;
    const std::string_view digits = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
    if (digits.size() > 6 || !std::ranges::all_of(digits, isDigit))
        return std::nullopt;
    return static_cast<int>(parseInteger(digits).value_or(0));
}

std::vector<Family> familiesAmong(std::span<const std::string> names)
{
    std::vector<Family> candidates;
    TextMap<std::size_t> placeByPattern;
    std::string pattern;
    for (std::size_t member = 0; member < names.size(); ++member) {
        const std::string_view name = names[member];
        std::size_t start = contains(name, numberMark) ? std::string_view::npos : name.find_first_of("0123456789");
        // Some names are mostly hashes.
        for (int tried = 0; start != std::string_view::npos && tried < 8; ++tried) {
            const std::size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
            if (end - start <= 6) {
                pattern.assign(name.substr(0, start)).append(numberMark).append(name.substr(end));
                const auto [place, isNew] = placeByPattern.try_emplace(pattern, candidates.size());
                if (isNew)
                    candidates.push_back(Family::named(pattern));
                candidates[place->second].members.push_back(member);
            }
            start = name.find_first_of("0123456789", end);
        }
    }

    // Layers go before heads or experts, however many there are of those.
    std::erase_if(candidates, [&](const Family& family) { return !isWorthAMap(family, names); });
    std::ranges::stable_sort(candidates, std::greater(), [](const Family& family) {
        return std::pair(countsLayers(family), family.members.size());
    });
    std::vector<Family> families;
    std::vector<bool> isTaken(names.size());
    for (Family& family : candidates) {
        // A ResNet's first blocks form families across its stages, and the rest of a long stage forms its own.
        if (std::erase_if(family.members, [&](std::size_t member) { return isTaken[member]; }) > 0 &&
            !isWorthAMap(family, names))
            continue;
        for (const std::size_t member : family.members)
            isTaken[member] = true;
        families.push_back(std::move(family));
    }
    std::ranges::sort(families, {}, [](const Family& family) { return family.members.front(); });
    return families;
}

} // namespace stepwatch
