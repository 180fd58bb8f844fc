#pragma once

#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>
#include <utility>

/// Word splitting for the generic line reader. It is inline, since every byte of a log passes through it.
namespace stepwatch {

/// The most bytes that are searched for the end of a token.
inline constexpr std::size_t lookAhead = 80;

/// Bytes that end a word. Control characters do too.
inline constexpr auto endsWord = [] {
    std::array<bool, 256> table{};
    for (int c = 0; c <= ' '; ++c)
        table[c] = true;
    for (const char c : std::string_view(":=|,;{}()[]\""))
        table[static_cast<unsigned char>(c)] = true;
    return table;
}();

/// Whether `text` starts with a box-drawing or block character, as used in progress bars and tables.
inline bool startsWithDrawing(std::string_view text)
{
    return text.size() >= 3 && text[0] == '\xE2' && text[1] >= '\x94' && text[1] <= '\x96';
}

/// The length up to and including the bracket that closes the first one; zero if it is never closed.
inline std::size_t lengthInBrackets(std::string_view text)
{
    const char closing = text.front() == '(' ? ')' : ']';
    for (std::size_t at = 0, depth = 0; at < text.size(); ++at) {
        depth += text[at] == text.front() ? 1 : 0;
        if (text[at] == closing && --depth == 0)
            return at + 1;
    }
    return 0;
}

inline std::size_t wordLength(std::string_view text)
{
    std::size_t length = 0;
    while (length < text.size() && !endsWord[static_cast<unsigned char>(text[length])]) {
        ++length;
        // `mAP50(B)` and `Epoch(train)` are one word, while `Epoch[3]` and `Loss(0.5)` are not.
        const char next = length + 2 < text.size() ? text[length] : ' ';
        if ((next == '(' || next == '[') && (isLetter(text[length + 1]) || text[length + 1] == '%'))
            length += lengthInBrackets(text.substr(length, lookAhead));
    }
    return length;
}

inline std::string_view withoutSpaces(std::string_view text)
{
    while (!text.empty() && text.front() == ' ')
        text.remove_prefix(1);
    return text;
}

inline bool startsWithMark(std::string_view text)
{
    return text.starts_with(':') || text.starts_with('=');
}

/// The words since the last number or separator, which may turn out to be a name.
struct Phrase {
    std::string_view text;
    std::string_view lastWord;
    std::string_view wordBefore;
    std::size_t words = 0;

    void add(std::string_view word)
    {
        text = {words++ == 0 ? word.data() : text.data(), word.data() + word.size()};
        wordBefore = std::exchange(lastWord, word);
    }

    template <typename Test>
    bool anyWord(const Test& test) const
    {
        return words == 1 ? test(text) : std::ranges::any_of(split(text, ' '), test);
    }
};

} // namespace stepwatch
