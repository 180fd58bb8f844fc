#include "stepwatch/storage/remote/address.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>

namespace stepwatch {
namespace {

constexpr std::array<std::string_view, 4> schemes{"ssh", "s3", "gs", "rclone"};

/// ssh puts a host and a user into the shell commands of its config, so nothing that a shell reads may pass.
Result<void> checkWord(std::string_view what, std::string_view word, std::string_view punctuation)
{
    const auto isAllowed = [&](char c) {
        return isLetter(c) || isDigit(c) || punctuation.find(c) != std::string::npos;
    };
    if (word.empty())
        return failure("the " + std::string(what) + " is missing");
    if (word.starts_with('-'))
        return failure("a " + std::string(what) + " cannot start with '-'");
    if (!std::ranges::all_of(word, isAllowed))
        return failure("'" + excerpt(word) + "' is not the name of a " + std::string(what));
    return {};
}

Result<Origin> parseHost(std::string_view text)
{
    Origin origin;
    if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
        origin.user = text.substr(0, at);
        if (contains(origin.user, ":"))
            return failure("a password does not belong in an address; ssh will ask for it");
        if (const auto checked = checkWord("user", origin.user, "._-@+"); !checked)
            return failure(checked.error());
        text.remove_prefix(at + 1);
    }
    const bool isBracketed = text.starts_with('[') && contains(text, "]");
    const std::size_t end = isBracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
    origin.name = isBracketed ? text.substr(1, end - 2) : text.substr(0, end);
    if (std::string_view port = text.substr(end); !port.empty()) {
        const bool isNumber = skipPrefix(port, ":") && std::ranges::all_of(port, isDigit);
        const std::int64_t number = isNumber ? parseInteger(port).value_or(0) : 0;
        if (number < 1 || number > 65535)
            return failure("'" + excerpt(port) +
                           "' is not a port; write ssh://HOST/PATH, ssh://HOST/~/PATH or HOST:PATH");
        origin.port = static_cast<int>(number);
    }
    return checkWord("host", origin.name, contains(origin.name, ":") ? ":.%" : "._-+").map([&] { return origin; });
}

std::string tidied(std::string_view path, bool hasHome)
{
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '/')) {
        // Only the server knows what lies above the home folder.
        const bool isAtHome =
            hasHome && !parts.empty() && (parts.back() == ".." || (parts.size() == 1 && parts[0] == "~"));
        if (part == ".." && !isAtHome)
            parts.resize(parts.empty() ? 0 : parts.size() - 1);
        else if (!isOneOf(part, {"", "."}))
            parts.emplace_back(part);
    }
    return "/" + joined(parts, "/");
}

Result<Address> parseHostAndPath(std::string_view text)
{
    // The colons of an IPv6 address stand in brackets.
    const bool isBracketed = text.find('[') < text.find(':');
    const std::size_t colon = text.find(':', isBracketed ? text.find(']') : 0);
    if (colon == std::string_view::npos)
        return failure("write ssh://HOST/PATH or HOST:PATH");
    const std::string path(text.substr(colon + 1));
    const bool isFromHome = path == "~" || path.starts_with("~/");
    return parseHost(text.substr(0, colon)).map([&](Origin origin) {
        return Address{std::move(origin), tidied(path.starts_with('/') || isFromHome ? path : "~/" + path, true)};
    });
}

} // namespace

std::string Origin::url() const
{
    std::string text = std::string(schemes.at(static_cast<std::size_t>(kind))) + "://";
    text += user.empty() ? "" : user + "@";
    text += contains(name, ":") ? "[" + name + "]" : name;
    return port ? text + ":" + std::to_string(*port) : text;
}

std::string Origin::pathOnServer(std::string_view path) const
{
    path.remove_prefix(std::min(path.size(), url().size()));
    // A session starts in the home folder.
    if (kind == Kind::Ssh && (path == "/~" || path.starts_with("/~/")))
        return "." + std::string(path.substr(2));
    // What lies outside the prefix looks missing.
    if (!skipPrefix(path, prefix) || !(path.empty() || path.starts_with('/')))
        return "/.stepwatch-outside-the-prefix";
    return path.empty() ? "/" : std::string(path);
}

Result<Address> Address::parse(std::string_view text)
{
    if (contains(text, std::string_view("\0", 1)))
        return failure("it holds a null character");
    if (!isUrl(text))
        return parseHostAndPath(text);
    const std::string scheme = lowerCase(text.substr(0, text.find(':')));
    const auto* const known = std::ranges::find(schemes, scheme);
    if (known == schemes.end())
        return failure("Stepwatch opens ssh://, s3://, gs:// and rclone://, but not " + excerpt(scheme) + "://");
    const auto kind = static_cast<Origin::Kind>(known - schemes.begin());
    text.remove_prefix(scheme.size() + 3);
    const std::string_view authority = text.substr(0, text.find('/'));
    const std::string_view path = text.substr(authority.size());
    if (kind == Origin::Kind::Ssh) {
        if (path.empty() && !authority.empty() && parseHost(authority))
            return failure("the path is missing; the home folder is ssh://" + std::string(authority) + "/~");
        return parseHost(authority).map([&](Origin origin) { return Address{std::move(origin), tidied(path, true)}; });
    }
    const bool isRemote = kind == Origin::Kind::Rclone;
    return checkWord(isRemote ? "remote" : "bucket", authority, isRemote ? "._-+@ " : "._-").map([&] {
        return Address{{kind, std::string(authority)}, tidied(path, false)};
    });
}

bool isUrl(std::string_view text)
{
    const std::size_t end = text.find("://");
    const auto isInScheme = [](char c) { return isLetter(c) || isDigit(c) || c == '+'; };
    return end != std::string_view::npos && end > 0 && std::ranges::all_of(text.substr(0, end), isInScheme);
}

bool mayNameHost(std::string_view text)
{
    const std::size_t colon = text.find(':');
    return colon != std::string_view::npos && colon > 0 && colon < text.find('/');
}

} // namespace stepwatch
