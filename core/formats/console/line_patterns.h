#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/formats/console/console_line.h"

#include <memory>
#include <span>

namespace stepwatch {

/// A user's regular expressions for log lines. Named groups are metrics; `step` is the step, and `epoch` the epoch.
/// Matching takes time proportional to the line's length. Thread-safe.
class LinePatterns {
public:
    /// Returns null if `texts` is empty. An error gives the column, the cause, and the pattern's number if there are
    /// several.
    static Result<std::shared_ptr<const LinePatterns>> compile(std::span<const std::string> texts);

    ~LinePatterns();

    /// Adds what each matching pattern captures to `line`. A number that is already in `line` is renamed to the
    /// pattern's name for it. Returns whether any pattern matched.
    bool read(std::string_view text, ConsoleLine& line) const;

    const std::vector<std::string>& texts() const { return m_texts; }

private:
    struct Pattern;

    LinePatterns();

    std::vector<std::string> m_texts;
    std::vector<Pattern> m_patterns;
};

using PatternsPtr = std::shared_ptr<const LinePatterns>;

} // namespace stepwatch
