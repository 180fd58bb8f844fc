#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace stepwatch {

/// Lets a map of strings be searched with a view, without a temporary string.
struct TextHash {
    using is_transparent = void;

    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

template <typename T>
using TextMap = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

/// An inline `memcmp` for equality. For short names, calling `memcmp` costs more than the comparison itself.
[[gnu::always_inline]] inline bool areSameBytes(const char* a, const char* b, std::size_t length)
{
    constexpr std::size_t word = 8;
    if (length < word)
        return std::equal(a, a + length, b, [](char x, char y) { return x == y; });
    for (std::size_t at = 0; at + word < length; at += word) {
        if (std::memcmp(a + at, b + at, word) != 0)
            return false;
    }
    return std::memcmp(a + length - word, b + length - word, word) == 0;
}

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

constexpr bool isLetter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool isSpace(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts);

/// Whether `text` is one of `choices`. Always inlined, so that comparing with a literal costs an instruction or two.
[[gnu::always_inline]] inline bool isOneOf(std::string_view text, std::initializer_list<std::string_view> choices)
{
    for (const std::string_view choice : choices) {
        if (choice.size() == text.size() && (text.empty() || (choice.front() == text.front() && choice == text)))
            return true;
    }
    return false;
}

/// Removes `prefix` from the front of `text` if it is there, and says whether it was.
[[gnu::always_inline]] inline bool skipPrefix(std::string_view& text, std::string_view prefix)
{
    const bool isThere =
        text.size() >= prefix.size() && std::char_traits<char>::compare(text.data(), prefix.data(), prefix.size()) == 0;
    text.remove_prefix(isThere ? prefix.size() : 0);
    return isThere;
}

std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(std::span<const std::string> parts, std::string_view separator);
std::string joinedNonEmpty(std::vector<std::string> parts, std::string_view separator);

/// Formats a count with its noun: "1 run", "2 runs".
std::string counted(std::size_t count, std::string_view noun);

/// The start of `whole`, short enough to quote in a one-line message, with secrets redacted.
std::string excerpt(std::string_view whole);

/// Orders digits as numbers and ignores case: "block 2" comes before "Block 10". Distinct texts never tie.
bool naturalLess(std::string_view left, std::string_view right);

/// The candidate that `typed` most likely meant, if any is close.
std::optional<std::string> nearestName(std::string_view typed, std::span<const std::string> candidates);

/// FNV-1a, which is the same on every machine and in every release.
std::uint64_t stableHash(std::string_view text);

std::string joinPath(std::string_view folder, std::string_view name);
std::string_view fileNameOf(std::string_view path);
std::string_view folderOf(std::string_view path);

/// The file name's extension, in lower case and without the dot; empty if there is none.
std::string extensionOf(std::string_view path);

/// Makes `path` absolute, with no `.`, `..` or final slash. Symbolic links are not resolved.
std::string absolutePath(std::string_view path);

} // namespace stepwatch
