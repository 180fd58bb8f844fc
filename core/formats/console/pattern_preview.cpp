#include "stepwatch/formats/console/pattern_preview.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/line_prefix.h"
#include "stepwatch/formats/console/passed_over.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t mostPreviewed = 200;

std::string readingOf(const ConsoleLine& line)
{
    std::vector<std::string> parts;
    if (line.counter)
        parts.push_back("step " + groupedNumber(line.counter->count));
    if (line.epoch)
        parts.push_back("epoch " + shortNumber(*line.epoch));
    for (const PrintedValue& value : line.values)
        parts.push_back(fmt::format("{} {}", value.name, shortNumber(value.number, 7)));
    if (!line.unreadName.empty())
        parts.push_back(
            fmt::format("{} is not a {}number", line.unreadName, line.unreadName == "step" ? "whole " : ""));
    return parts.empty() ? "nothing captured" : joined(parts, ", ");
}

} // namespace

PatternPreview previewPatterns(std::string_view log, const LinePatterns* patterns)
{
    PatternPreview preview;
    std::vector<PatternPreview::Line> others;
    std::size_t matches = 0;
    std::size_t number = 0;
    bool hasStep = false;
    std::string scratch;
    for (const std::string_view whole : split(log, '\n')) {
        ++number;
        for (const std::string_view drawing : split(whole, '\r')) {
            const std::string_view text = withoutConsoleNoise(drawing, scratch, Bars::Keep);
            ConsoleLine line;
            const bool isMatch = patterns != nullptr && !text.empty() && patterns->read(text, line);
            matches += isMatch ? 1 : 0;
            hasStep = hasStep || line.counter || line.epoch;
            std::vector<PatternPreview::Line>& list = isMatch ? preview.lines : others;
            if (list.size() < mostPreviewed && (isMatch || std::ranges::any_of(text, isDigit)))
                list.push_back(
                    {number, printable(asUtf8(redactedText(text.substr(0, 1000)))), isMatch ? readingOf(line) : ""});
        }
    }
    preview.lines.insert(preview.lines.end(), others.begin(), others.end());
    preview.summary = patterns == nullptr ? "Type a pattern to see what it reads."
                      : matches == 0
                          ? "No line matches."
                          : fmt::format("{} {}.{}", counted(matches, "line"), matches == 1 ? "matches" : "match",
                                        hasStep ? "" : " With no group named step, they go by position.");
    return preview;
}

std::string suggestPattern(std::string_view log)
{
    std::string scratch;
    LineShape shape;
    shape.scan(withoutConsoleNoise(recurringLineWithNumbers(log), scratch, Bars::Keep));
    std::string pattern;
    std::string word;
    std::set<std::string> names;
    bool inWord = false;
    for (const char c : withoutLoggerPrefix(shape.text())) {
        if (pattern.size() >= 1000)
            break;
        if (blank::isNumber(c)) {
            const bool isStep = names.empty() && c == blank::whole;
            std::string name = isStep ? "step" : word.empty() || word == "step" ? "value" : word;
            name += names.contains(name) ? std::to_string(names.size() + 1) : "";
            pattern += fmt::format("(?P<{}>{})", *names.insert(name).first, isStep ? R"(\d+)" : R"([-+.\w]+)");
            word.clear();
            inWord = false;
            continue;
        }
        const bool wasInWord = std::exchange(inWord, isLetter(c) || c == '_' || (inWord && isDigit(c)));
        word = !inWord ? word : wasInWord ? word + c : std::string(1, c);
        if (isSpace(c))
            pattern += pattern.ends_with(R"(\s+)") ? "" : R"(\s+)";
        else if (blank::hasSlot(c) || c == blank::drawing)
            pattern += ".+?";
        else
            pattern.append(contains(R"(\.+*?()|[]{}^$)", {&c, 1}) ? "\\" : "").append(1, c);
    }
    return asUtf8(pattern);
}

} // namespace stepwatch
