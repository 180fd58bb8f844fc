#include "stepwatch/formats/console/subjects.h"

#include "stepwatch/formats/console/counter_words.h"

#include <algorithm>
#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t longestOpening = 200;

std::string kindOf(const ConsoleLine& line)
{
    return std::to_string(static_cast<int>(line.label)).append(line.values.front().name);
}

void copyOpening(const ConsoleLine& line, std::string& text)
{
    text.assign(line.tag).append(" ").append(line.opening.substr(0, longestOpening));
}

/// The words of `text` that may name a subject, in order.
std::vector<std::string> wordsIn(std::string_view text)
{
    const auto isInWord = [](char c) { return isLetter(c) || isDigit(c) || c == '_' || c == '-'; };
    std::vector<std::string> words;
    while (!text.empty()) {
        const std::string_view word(text.begin(), std::ranges::find_if_not(text, isInWord));
        text.remove_prefix(std::max<std::size_t>(word.size(), 1));
        const std::string_view letters(word.begin(), std::ranges::find_if(word, isDigit));
        if (!word.empty() && isLetter(word.front()) && counterWord(letters) == CounterWord::None &&
            !isProseWord(word) && !isOneOf(lowerCase(word), {"set", "data", "dataset", "subset", "global"}) &&
            (splitNamedIn(word) == Split::Unknown || word.find_first_of("_-") != std::string_view::npos))
            words.emplace_back(word);
    }
    return words;
}

} // namespace

std::string Subjects::of(const ConsoleLine& line) const
{
    const auto shared = m_plan.sharedOpenings.empty() || line.values.empty() ? m_plan.sharedOpenings.end()
                                                                             : m_plan.sharedOpenings.find(kindOf(line));
    if (shared == m_plan.sharedOpenings.end())
        return {};
    std::string opening;
    copyOpening(line, opening);
    std::string subject;
    for (const std::string& word : wordsIn(opening)) {
        if (!shared->second.contains(word))
            subject.append(subject.empty() ? "" : " ").append(word);
    }
    return subject;
}

void Subjects::see(const ConsoleLine& line, NameId firstName)
{
    const std::pair now(line.epoch, line.counter ? std::optional(line.counter->count) : std::nullopt);
    if ((line.epoch || line.counter) && m_epochAndCount != now) {
        m_epochAndCount = now;
        ++m_place;
    }
    if (firstName >= m_lastLines.size())
        m_lastLines.resize(firstName + 1);
    LastLine& last = m_lastLines[firstName].at(static_cast<std::size_t>(line.label));
    const double value = line.values.front().number;
    const bool clashes = m_place > 0 && last.place == m_place && last.isCounted == line.counter.has_value() &&
                         !sameValue(last.value, value);
    const std::vector<std::string> before = clashes ? wordsIn(last.opening) : std::vector<std::string>();
    last.place = m_place;
    last.isCounted = line.counter.has_value();
    last.value = value;
    copyOpening(line, last.opening);
    if (!clashes || m_plan.sharedOpenings.contains(kindOf(line)))
        return;
    std::vector<std::string> words = wordsIn(last.opening);
    if (words == before)
        return;
    std::erase_if(words, [&](const std::string& word) { return std::ranges::find(before, word) == before.end(); });
    auto openings = m_plan.sharedOpenings;
    openings[kindOf(line)] = {words.begin(), words.end()};
    m_plan.revise(m_plan.sharedOpenings, std::move(openings));
}

} // namespace stepwatch
