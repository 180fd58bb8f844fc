#include "stepwatch/formats/console/console_text.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <utility>

namespace stepwatch {
namespace {

std::size_t escapeLength(std::string_view text)
{
    if (text.starts_with("\x1b]"))
        return std::min(text.find_first_of("\a\\"), text.size() - 1) + 1;
    if (!text.starts_with("\x1b["))
        return std::min<std::size_t>(2, text.size());
    const auto* const last = std::find_if(text.begin() + 2, text.end(), [](char c) { return c >= '@' && c <= '~'; });
    return std::min(static_cast<std::size_t>(last - text.begin()) + 1, text.size());
}

std::optional<Step> takeRank(std::string_view& text)
{
    while (skipPrefix(text, " ")) {
    }
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
    return length == 0 ? std::nullopt : parseInteger(std::exchange(text, text.substr(length)).substr(0, length));
}

/// torchrun's `[rank0]:` and `[default0]:`, mpirun's `[1,0]<stdout>:`, srun's `0: ` and Ray's `(Worker pid=1)`.
bool skipLauncherPrefix(std::string_view& line, LauncherPrefix* prefix)
{
    std::string_view rest = line;
    LauncherPrefix seen;
    bool found = false;
    if (skipPrefix(rest, "[rank") || skipPrefix(rest, "[default")) {
        seen.rank = takeRank(rest);
        found = seen.rank && skipPrefix(rest, "]");
        skipPrefix(rest, ":");
    } else if (skipPrefix(rest, "[")) {
        seen.rank = takeRank(rest) && skipPrefix(rest, ",") ? takeRank(rest) : std::nullopt;
        found = seen.rank && (skipPrefix(rest, "]<stdout>:") || skipPrefix(rest, "]<stderr>:"));
    } else if (skipPrefix(rest, "(")) {
        const std::size_t closing = rest.find(')');
        found = closing != std::string_view::npos && contains(rest.substr(0, closing), "pid=");
        rest.remove_prefix(closing + 1);
    } else {
        seen = {takeRank(rest), true};
        found = seen.rank && skipPrefix(rest, ":") && rest.starts_with(' ');
    }
    if (!found)
        return false;
    if (prefix != nullptr && seen.rank)
        *prefix = seen;
    // One space may be the launcher's; an indent of four, or a tab, is the trainer's.
    if (!rest.starts_with("    ") || rest.starts_with("     "))
        skipPrefix(rest, " ");
    line = rest;
    return true;
}

/// tqdm does not end its line, so whatever is printed next follows the bar.
void skipProgressBar(std::string_view& line)
{
    const std::size_t bar = line.substr(0, 200).find("%|");
    const std::size_t times = bar == std::string_view::npos ? bar : line.find(" [", bar);
    const std::size_t end = times == std::string_view::npos ? times : line.find(']', times);
    if (end != std::string_view::npos && !trimmed(line.substr(end + 1)).empty())
        line = trimmed(line.substr(end + 1));
}

} // namespace

std::string_view withPlainPunctuation(std::string_view line, std::string& scratch)
{
    constexpr std::string_view noBreakSpace = "\u00A0";
    if (!contains(line, "\xEF\xBC") && !contains(line, noBreakSpace))
        return line;
    std::string plain;
    while (!line.empty()) {
        if (skipPrefix(line, "：")) {
            plain += ':';
        } else if (skipPrefix(line, "，")) {
            plain += ", ";
        } else if (skipPrefix(line, noBreakSpace)) {
            plain += ' ';
        } else {
            plain += line.front();
            line.remove_prefix(1);
        }
    }
    return scratch = std::move(plain);
}

std::string_view afterLostBytes(std::string_view line)
{
    return contains(line, {"\0", 1}) ? line.substr(line.rfind('\0') + 1) : line;
}

std::string_view withoutTornStart(std::string_view line, std::string_view lineBefore)
{
    constexpr std::string_view opening = "step: ";
    constexpr std::size_t longestHalf = 4 * limits::kibibyte;
    if (!line.starts_with(opening))
        return line;
    for (std::size_t at = line.find(opening, 1); at < longestHalf; at = line.find(opening, at + 1)) {
        const std::string_view before = line.substr(0, at);
        const std::string_view half = trimmed(before.substr(before.rfind('|') + 1));
        const std::size_t colon = half.rfind(':');
        const bool inValue = colon != std::string_view::npos &&
                             half.find_first_not_of(" 0123456789.e+-KMBTPE", colon + 1) == std::string_view::npos;
        const std::string name = "| " + std::string(half);
        const bool inName = contains(lineBefore, name) && !contains(lineBefore, name + "step: ") &&
                            !contains(lineBefore, name + " step: ");
        if ((inValue || inName) && contains(line.substr(at), " | "))
            return line.substr(at);
    }
    return line;
}

std::string_view withoutEscapes(std::string_view line, std::string& scratch)
{
    if (line.find('\x1b') != std::string_view::npos || line.starts_with('\0')) {
        scratch.clear();
        while (!line.empty()) {
            if (line.front() != '\x1b' && line.front() != '\0')
                scratch += line.front();
            line.remove_prefix(line.front() == '\x1b' ? escapeLength(line) : 1);
        }
        line = scratch;
    }
    return line;
}

std::string_view withoutConsoleNoise(std::string_view line, std::string& scratch, Bars bars, LauncherPrefix* prefix)
{
    line = withoutEscapes(line, scratch);
    // Files joined with `cat` have byte order marks in the middle.
    skipPrefix(line, "\xEF\xBB\xBF");
    // A terminal echoes a cursor key that is pressed during training as the four characters `^[[A`.
    while (line.starts_with("^[[") && line.size() > 3 && isLetter(line[3]))
        line.remove_prefix(4);
    if (bars == Bars::Drop && !line.starts_with('{'))
        skipProgressBar(line);
    for (int prefixes = 0; prefixes < 3 && skipLauncherPrefix(line, prefix);)
        ++prefixes;
    return line;
}

} // namespace stepwatch
