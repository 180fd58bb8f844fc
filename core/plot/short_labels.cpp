#include "stepwatch/plot/short_labels.h"

#include "stepwatch/base/ranges.h"
#include "stepwatch/base/text/text.h"

#include <map>
#include <tuple>

namespace stepwatch {
namespace {

constexpr std::string_view wordSeparators = " /_-,=";

/// Cuts a text into words, each with the separators that follow it. The sign of an exponent separates nothing,
/// and a closing remark in brackets is one word.
std::vector<std::string_view> separatedWords(std::string_view text)
{
    const std::size_t remark = text.ends_with(')') ? text.rfind(" (") : std::string_view::npos;
    const auto separates = [&](std::size_t at) {
        const bool isInExponent = at >= 2 && text[at] == '-' && text[at - 1] == 'e' && isDigit(text[at - 2]);
        return !isInExponent && at <= remark && wordSeparators.find(text[at]) != std::string_view::npos;
    };
    std::vector<std::string_view> words;
    for (std::size_t start = 0, end = 1; end <= text.size(); ++end) {
        // A minus after a space or `=` is the sign of a number.
        const bool isSign = end < text.size() && text[end] == '-' && (text[end - 1] == ' ' || text[end - 1] == '=');
        const bool followsSign = end == start + 1 && text[start] == '-';
        if (end == text.size() || isSign || (!followsSign && separates(end - 1) && !separates(end))) {
            words.push_back(text.substr(start, end - start));
            start = end;
        }
    }
    return words;
}

} // namespace

std::vector<std::string> differingWords(std::span<const std::string> texts, bool keepsKeys)
{
    const auto words = transformed(texts, separatedWords);
    std::vector<bool> isShared;
    for (std::size_t at = 0; !texts.empty() && at < words[0].size(); ++at)
        isShared.push_back(
            std::ranges::all_of(words, [&](const auto& own) { return at < own.size() && own[at] == words[0][at]; }));
    for (std::size_t at = 0; keepsKeys && at + 1 < isShared.size(); ++at) {
        const bool isKey = contains(words[0][at], "=") || (isLetter(words[0][at][0]) && isDigit(words[0][at + 1][0]));
        isShared[at] = isShared[at] && (isShared[at + 1] || !isKey);
    }
    std::vector<std::string> shortened(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
        for (std::size_t at = 0; at < words[i].size(); ++at)
            shortened[i] += at < isShared.size() && isShared[at] ? "" : words[i][at];
        shortened[i].erase(shortened[i].find_last_not_of(wordSeparators) + 1);
        if (shortened[i].empty())
            shortened[i] = texts[i];
    }
    return shortened;
}

std::vector<std::string> shortenedApart(std::span<const std::string> labels,
                                        const std::function<std::string(const std::string&)>& elide)
{
    std::vector<std::string> texts(labels.begin(), labels.end());
    std::vector<std::string> cut = transformed(texts, elide);
    for (const bool keepsKeys : {true, false}) {
        if (cut == texts)
            return cut;
        texts = differingWords(labels, keepsKeys);
        cut = transformed(texts, elide);
    }
    std::map<std::string, std::vector<std::size_t>> placesByText;
    for (std::size_t i = 0; i < cut.size(); ++i)
        placesByText[cut[i]].push_back(i);
    for (const auto& [text, places] : placesByText) {
        const auto alike = transformed(places, [&](std::size_t place) { return labels[place]; });
        const std::vector<std::string> rests = differingWords(alike, true);
        for (std::size_t i = 0; i < places.size(); ++i)
            cut[places[i]] = rests[i] == alike[i] ? text : elide("…" + rests[i]);
    }
    return cut;
}

std::string elidedApart(std::string_view label, std::span<const std::string_view> others, std::size_t room)
{
    if (label.size() <= room)
        return std::string(label);
    const auto isInCharacter = [&](std::size_t at) {
        return at < label.size() && (static_cast<unsigned char>(label[at]) & 0xC0U) == 0x80U;
    };
    const auto isInNumber = [&](std::size_t at) {
        const auto isNumeric = [](char c) { return isDigit(c) || c == '.'; };
        return at > 0 && at < label.size() && isNumeric(label[at - 1]) && isNumeric(label[at]);
    };
    std::string best;
    std::tuple<std::ptrdiff_t, bool, std::size_t> leastCost;
    for (std::size_t start = 0; start <= room; ++start) {
        if (isInCharacter(start))
            continue;
        std::size_t end = label.size() - (room - start);
        while (isInCharacter(end))
            ++end;
        const std::string_view head = label.substr(0, start);
        const std::string_view tail = label.substr(end);
        const auto looksAlike = [&](std::string_view other) {
            return other != label && other.starts_with(head) && other.ends_with(tail);
        };
        const std::tuple cost(std::ranges::count_if(others, looksAlike), isInNumber(start) || isInNumber(end),
                              std::max(head.size(), tail.size()));
        if (best.empty() || cost < leastCost) {
            leastCost = cost;
            best = std::string(head).append("…").append(tail);
        }
    }
    return best;
}

} // namespace stepwatch
