#include "stepwatch/engine/logs/pattern_trial.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/formats/follow/joined_file.h"

namespace stepwatch {

Result<void> checkPatterns(std::span<const std::string> patterns)
{
    return LinePatterns::compile(patterns).map([](const PatternsPtr&) {});
}

Result<PatternTrial> PatternTrial::of(const Location& log)
{
    constexpr std::size_t previewedBytes = 2 * limits::mebibyte;
    return startOfLog(log.storage(), log.path(), previewedBytes).map([](std::string start) {
        std::string suggestion = suggestPattern(start);
        const bool isWhole = start.size() < previewedBytes;
        return PatternTrial{std::make_shared<const std::string>(std::move(start)), std::move(suggestion), isWhole};
    });
}

Result<PatternPreview> PatternTrial::preview(std::span<const std::string> patterns) const
{
    return LinePatterns::compile(patterns).map(
        [this](const PatternsPtr& compiled) { return previewPatterns(*text, compiled.get()); });
}

} // namespace stepwatch
