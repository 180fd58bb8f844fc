#pragma once

#include "stepwatch/formats/console/line_patterns.h"

namespace stepwatch {

/// What some patterns extract from a log, shown to the user who is writing them.
struct PatternPreview {
    struct Line {
        std::size_t number = 0;
        std::string text;
        std::string reading; ///< The extracted values, as in `step 10: loss 2.5, acc 0.1`; empty if no pattern matches.
    };

    std::vector<Line> lines; ///< The first matching lines, then the first lines with numbers that do not match.
    std::string summary;
};

/// Applies `patterns`, which may be null, to the text of a log.
PatternPreview previewPatterns(std::string_view log, const LinePatterns* patterns);

/// Suggests a pattern with a group for each number of a recurring line; empty if no line recurs.
std::string suggestPattern(std::string_view log);

} // namespace stepwatch
