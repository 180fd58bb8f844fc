#pragma once

#include "stepwatch/formats/console/pattern_preview.h"
#include "stepwatch/storage/location.h"

namespace stepwatch {

/// Fails, naming the pattern and the cause, if they cannot be used to read logs. See LinePatterns.
Result<void> checkPatterns(std::span<const std::string> patterns);

/// The start of a log, on which someone tries out the patterns that they are writing. It is cheap to copy.
struct PatternTrial {
    std::shared_ptr<const std::string> text;
    std::string suggestion; ///< A pattern to start from; may be empty.
    bool isWhole = false;   ///< The log has no more than `text`.

    static Result<PatternTrial> of(const Location& log);

    Result<PatternPreview> preview(std::span<const std::string> patterns) const;
};

} // namespace stepwatch
