#include "stepwatch/base/text/text.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace stepwatch {
namespace {

char lowerLetter(char c)
{
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Takes the digits at the front of `text`, and returns what they sort by. A fraction with a leading zero gets no
/// length, so it goes digit by digit and before all others. The rest stay whole numbers, as in version 1.10.
std::pair<std::size_t, std::string_view> takeDigits(std::string_view& text, bool followsPoint)
{
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
    std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    if (followsPoint && digits.starts_with('0'))
        return {0, digits};
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
    return {digits.size(), digits};
}

std::size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string_view trimmed(std::string_view text)
{
    while (!text.empty() && isSpace(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), lowerLetter);
    return lower;
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts)
{
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string joined(std::span<const std::string> parts, std::string_view separator)
{
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i)
        text.append(i == 0 ? std::string_view() : separator).append(parts[i]);
    return text;
}

std::string joinedNonEmpty(std::vector<std::string> parts, std::string_view separator)
{
    std::erase(parts, "");
    return joined(parts, separator);
}

std::string counted(std::size_t count, std::string_view noun)
{
    return groupedNumber(static_cast<Step>(count)).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string excerpt(std::string_view whole)
{
    // Redact before shortening, since recognising a secret may need more text than is shown.
    const std::string text = redactedText(whole.substr(0, 1000));
    std::size_t length = std::min<std::size_t>(text.size(), 60);
    while (length > 0 && length < text.size() && isUtf8Continuation(text[length]))
        --length;
    return printable(asUtf8(text.substr(0, length))) + (length < text.size() ? "..." : "");
}

bool naturalLess(std::string_view left, std::string_view right)
{
    std::string_view a = left;
    std::string_view b = right;
    while (!a.empty() && !b.empty()) {
        if (isDigit(a.front()) && isDigit(b.front())) {
            // The texts are equal so far, so the same kind of character precedes the digits in both.
            const std::size_t at = left.size() - a.size();
            const bool followsPoint = at >= 2 && left[at - 1] == '.' && isDigit(left[at - 2]);
            const auto first = takeDigits(a, followsPoint);
            const auto second = takeDigits(b, followsPoint);
            if (first != second)
                return first < second;
            continue;
        }
        const auto first = static_cast<unsigned char>(lowerLetter(a.front()));
        const auto second = static_cast<unsigned char>(lowerLetter(b.front()));
        if (first != second)
            return first < second;
        a.remove_prefix(1);
        b.remove_prefix(1);
    }
    return a.empty() != b.empty() ? a.empty() : left < right;
}

std::optional<std::string> nearestName(std::string_view typed, std::span<const std::string> candidates)
{
    std::string wanted = lowerCase(typed);
    std::erase(wanted, '*');
    std::optional<std::string> best;
    std::pair<std::size_t, std::size_t> bestScore{wanted.size() / 2 + 1, 0};
    for (const std::string& candidate : candidates) {
        const std::string name = lowerCase(candidate);
        const std::size_t distance =
            contains(name, wanted) ? 0 : std::min(editDistance(wanted, name), editDistance(wanted, fileNameOf(name)));
        if (const std::pair score{distance, name.size()}; score < bestScore) {
            bestScore = score;
            best = candidate;
        }
    }
    return best;
}

std::uint64_t stableHash(std::string_view text)
{
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : text)
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return hash;
}

std::string joinPath(std::string_view folder, std::string_view name)
{
    std::string path;
    path.reserve(folder.size() + 1 + name.size());
    path.append(folder);
    if (!folder.empty() && !name.empty() && !folder.ends_with('/'))
        path += '/';
    path.append(name);
    return path;
}

std::string_view fileNameOf(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

std::string_view folderOf(std::string_view path)
{
    const std::size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? std::string_view() : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string extensionOf(std::string_view path)
{
    const std::string_view name = fileNameOf(path);
    const std::size_t dot = name.rfind('.');
    return dot == std::string_view::npos ? std::string() : lowerCase(name.substr(dot + 1));
}

std::string absolutePath(std::string_view path)
{
    std::error_code ignored;
    std::string result = std::filesystem::absolute(path, ignored).lexically_normal().string();
    if (result.size() > 1 && result.back() == '/')
        result.pop_back();
    return result;
}

} // namespace stepwatch
